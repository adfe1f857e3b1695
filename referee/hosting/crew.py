"""A crew is one bot ready for every seat of a table: one instance for each, so that partners share nothing."""

import asyncio
from collections.abc import Callable

from msgspec import Struct, structs

from protocol.messages import Info
from protocol.rules import Rules
from referee.errors import BotDown
from referee.hosting.instance import Instance
from referee.table.clock import run
from referee.table.greeting import STARTUP_SECONDS, greet, practise

# Starting takes CPU that other tables are counting on, so seats start in turn. But a bot that is slow
# to start may only be waiting, and the next seat does not wait longer than this for it.
_STAGGER_SECONDS = 1.0


class Terms(Struct, frozen=True):
    """What a bot is started for."""

    rules: Rules
    deadline_ms: int
    startup_seconds: float = STARTUP_SECONDS
    trial: bool = False
    """A trial takes one seat, at whatever table sizes the bot declares."""

    @property
    def seats(self) -> range:
        return range(1 if self.trial else self.rules.players)

    def rules_for(self, info: Info) -> Rules:
        if self.rules.players in info.players:
            return self.rules
        if self.trial:
            return structs.replace(self.rules, players=info.players[0])
        sizes = " or ".join(map(str, sorted({*info.players})))
        raise BotDown(
            f"cannot play with {self.rules.players} players: its GET / says that it plays with {sizes}"
        )


class Crew:
    info: Info

    def __init__(self, launch: Callable[[], Instance], terms: Terms) -> None:
        self.instances: dict[int, Instance] = {}
        self._launch = launch
        self._terms = terms
        self._given_up = False

    def fill(self) -> None:
        """Start an instance for each seat that has no live one."""
        seats = self._terms.seats
        if empty := [seat for seat in seats if seat not in self.instances or self.instances[seat].ending()]:
            run(self._start_all(empty))

    def revive(self, seat: int) -> str | None:
        """Restart a seat that could not be reached, unless it answers now. Says how it ended, if it did."""
        instance = self.instances[seat]
        if self._given_up:
            return None
        try:
            run(greet(instance.address, 1, lambda: _check_alive(instance)))
        except BotDown:
            ending = instance.ending()
            try:
                run(self._start_all([seat]))
            except BotDown:
                self._given_up = True
            return ending
        return None

    @property
    def reusable(self) -> bool:
        return not self._given_up

    def memory(self) -> int:
        return sum(instance.memory() for instance in self.instances.values())

    def stop(self) -> None:
        while self.instances:
            self.instances.popitem()[1].stop()

    async def _start_all(self, seats: list[int]) -> None:
        starting = []
        for seat in seats:
            if old := self.instances.pop(seat, None):
                old.stop()
            self.instances[seat] = self._launch()
            starting.append(asyncio.create_task(self._prepare(self.instances[seat])))
            for done in (await asyncio.wait(starting[-1:], timeout=_STAGGER_SECONDS))[0]:
                done.result()
        await asyncio.gather(*starting)

    async def _prepare(self, instance: Instance) -> None:
        terms = self._terms
        try:
            self.info = await greet(instance.address, terms.startup_seconds, lambda: _check_alive(instance))
        except BotDown as down:
            raise BotDown("; ".join(filter(None, [str(down), instance.advice()]))) from None
        await practise(instance.address, terms.rules_for(self.info), terms.deadline_ms, terms.startup_seconds)


def _check_alive(instance: Instance) -> None:
    if ending := instance.ending():
        raise BotDown(f"{ending} before it answered GET /")
