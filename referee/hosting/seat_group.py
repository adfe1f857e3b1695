"""A group is one bot ready for each seat of a table: one instance a seat, so that partners share nothing."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from protocol.messages import Info
from referee.errors import BotDown
from referee.hosting.conditions import Conditions
from referee.hosting.instance import Instance
from referee.table.clock import run
from referee.table.greeting import greet, practise

# Starting takes CPU that other tables are counting on, so seats start in turn. But a bot that is slow
# to start may only be waiting, and the next seat does not wait longer than this for it.
_STAGGER_SECONDS = 1.0

Value = TypeVar("Value")


class SeatGroup:
    info: Info

    def __init__(self, launch: Callable[[int | None], Instance], conditions: Conditions) -> None:
        self.instances: dict[int, Instance] = {}
        self.reusable = True
        """False once it may be in a bad state."""
        self._dealt: dict[object, int] = {}
        self._launch = launch
        self._terms = conditions
        self._cpu: int | None = None
        self._restartable = True

    def admit(self, match: object, first_set: int, last_set: int) -> None:
        """Stop the instances if they may have seen one of these sets before, as when its record was lost."""
        if self._dealt.get(match, 0) >= first_set:
            self.stop()
        self._dealt[match] = last_set

    def fill(self, seats: int, cpu: int | None) -> None:
        """Wake the instances, and start one for each of the first `seats` seats that has no live one."""
        self._cpu = cpu
        awake = dict(zip(self.instances, self._each(lambda instance: instance.wake(cpu))))
        if empty := [seat for seat in range(seats) if not awake.get(seat)]:
            run(self._start_all(empty))

    def revive(self, seat: int) -> str | None:
        """Restart a seat that seems dead or hung, unless it answers now. Says how it ended, if it did."""
        instance = self.instances[seat]
        try:
            run(greet(instance.address, 1, lambda: _check_alive(instance)))
        except BotDown:
            ending = instance.ending()
            instance.check_host()
            if self._restartable:
                try:
                    run(self._start_all([seat]))
                except BotDown:
                    self.reusable = self._restartable = False
            return ending
        return None

    def rest(self) -> int | None:
        """The bytes that it uses at rest, or None if it must be stopped."""
        used = self._each(lambda instance: instance.rest())
        return None if None in used else sum(filter(None, used))

    def stop(self) -> None:
        self._each(lambda instance: instance.stop())
        self.instances.clear()
        self._dealt.clear()

    def _each(self, action: Callable[[Instance], Value]) -> list[Value]:
        """All seats at once, for a container takes its time."""
        with ThreadPoolExecutor(4) as threads:
            return list(threads.map(action, self.instances.values()))

    async def _start_all(self, seats: list[int]) -> None:
        starting = []
        for seat in seats:
            if old := self.instances.pop(seat, None):
                old.stop()
            self.instances[seat] = self._launch(self._cpu)
            starting.append(asyncio.create_task(self._prepare(self.instances[seat])))
            for done in (await asyncio.wait(starting[-1:], timeout=_STAGGER_SECONDS))[0]:
                done.result()
        await asyncio.gather(*starting)

    async def _prepare(self, instance: Instance) -> None:
        conditions = self._terms
        try:
            self.info = await greet(
                instance.address, conditions.startup_seconds, lambda: _check_alive(instance)
            )
        except BotDown as down:
            instance.check_host()
            raise BotDown("; ".join(filter(None, [str(down), instance.advice()]))) from None
        await practise(
            instance.address,
            conditions.rules_for(self.info),
            conditions.deadline_ms,
            conditions.startup_seconds,
        )


def _check_alive(instance: Instance) -> None:
    if ending := instance.ending():
        raise BotDown(f"{ending} before it answered GET /")
