"""Tries a bot in one seat: a hand and the awkward positions, at each table size that it declares."""

import asyncio
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from secrets import token_hex

from msgspec import structs

from protocol.messages import Info
from referee.conformance.steps import Examiner, Step, pace
from referee.errors import BadInput, BotDown
from referee.hosting.conditions import Conditions
from referee.hosting.cores import CoreClaim
from referee.hosting.instance import Instance, StartRefused
from referee.hosting.machine import Machine
from referee.hosting.remote import greet_url
from referee.hosting.seat_connection import connect_to_seat
from referee.hosting.seat_group import Booking
from referee.hosting.sources import Source
from referee.table.address import Address
from referee.table.breaks import Breaks
from referee.table.clock import Clock, run

__all__ = ["Step", "Trial", "try_bot"]

_SILENCES_TO_GIVE_UP = 3


@dataclass
class Trial:
    on_step: Callable[[Step], None] = lambda step: None
    steps: list[Step] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    info: Info | None = None
    seat_bytes: int = 0

    @property
    def failure(self) -> Step | None:
        return next((step for step in self.steps if step.problem), None)

    @property
    def failed_size(self) -> int | None:
        """The table size of the request that the bot failed on, if it got as far as one."""
        request = self.failure and self.failure.request
        return int(json.loads(request[1])["rules"]["players"]) if request else None

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.on_step(step)


def try_bot(
    source: Source,
    log_name: str,
    conditions: Conditions,
    machine: Machine,
    on_step: Callable[[Step], None] = lambda step: None,
    *,
    go_on: bool = False,
    without: Collection[int] = (),
) -> Trial:
    """Stops at the first failure, or with `go_on` only when the bot has ended or keeps failing to answer.

    The table sizes in `without` are not tried.
    """
    trial = Trial(on_step)
    title = "It starts and answers GET /"
    try:
        if source.hosted:
            with machine.table([Booking(token_hex(8), log_name, source, conditions)]) as ([group], core):
                group.start(core)
                trial.info, instance = group.info, group.instances[0]
                trial.add(Step(title))
                run(
                    _examine(
                        trial,
                        instance.address,
                        _lacking(group.info, without),
                        conditions,
                        go_on,
                        instance,
                        core,
                    )
                )
                core.release()
                group.rest()
                trial.seat_bytes = group.seat_bytes
        else:
            trial.info = greet_url(source, conditions)
            trial.add(Step(title))
            run(_examine(trial, source.address, _lacking(trial.info, without), conditions, go_on))
    except (StartRefused, BadInput) as refusal:
        trial.add(Step(title, str(refusal)))
    except BotDown as down:
        trial.add(Step(title, f"The bot {str(down).rstrip('.')}."))
    return trial


def _lacking(info: Info, sizes: Collection[int]) -> Info:
    return structs.replace(info, players=tuple(size for size in info.players if size not in sizes))


async def _examine(
    trial: Trial,
    address: Address,
    info: Info,
    conditions: Conditions,
    go_on: bool,
    instance: Instance | None = None,
    core: CoreClaim | None = None,
) -> None:
    async def give_way() -> None:
        if core and core.turn_is_over():
            await clock.settle()
            core.give_way()

    silences, deadline_ms = 0, conditions.deadline_ms
    with Clock(deadline_ms) as clock:
        examiner = Examiner(connect_to_seat(address, clock), Breaks(give_way), deadline_ms, trial.seconds)
        async for step in examiner.steps(info):
            if step.problem and instance:
                if step.fault == "unreachable" or not trial.failure:
                    await asyncio.sleep(0.3)  # for its last output, and its exit status, to arrive
                step.problem += await asyncio.to_thread(_cause, instance)
            silences = silences + 1 if step.fault in ("timeout", "unreachable") else 0
            hopeless = step.problem and (silences >= _SILENCES_TO_GIVE_UP or (instance and instance.ending()))
            if hopeless and go_on:
                step.problem = f"{step.problem} The other steps were not tried."
            trial.add(step)
            if hopeless or (step.problem and not go_on):
                return
    if trial.seconds:
        trial.add(pace(trial.seconds, deadline_ms))


def _cause(instance: Instance) -> str:
    ending, advice = instance.ending(), instance.advice()
    instance.check_host()
    cause = "; ".join(filter(None, [ending and f"it {ending}", advice]))
    return f" {cause[0].upper()}{cause[1:].rstrip('.')}." if cause else ""
