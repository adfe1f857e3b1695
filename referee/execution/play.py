"""Plays a batch's sets at their tables, inside a worker process."""

import asyncio
from collections.abc import Awaitable, Callable, Container, Mapping
from functools import partial

import msgspec

from referee.game.sets import SetGame
from referee.league.batch import Batch, PlayedSet, SetSpec
from referee.table.address import Address
from referee.table.clock import Clock
from referee.table.connection import BotConnection
from referee.table.replies import BotFault
from referee.table.table import Chair, Chairs, play_game

Seating = Mapping[str, list[Address]]


AfterFault = Callable[[str, int, BotFault], Awaitable[tuple[BotFault, Address]]]


async def play_batch(
    batch: Batch,
    seating: Seating,
    report: Callable[[PlayedSet], None],
    after_fault: AfterFault,
    wound_down: Container[str],
) -> None:
    """Report each set as it ends. A silent bot ends the batch early, as the dispatcher sets it aside."""
    waiting = list(reversed(batch.deals))

    async def run_table(chairs: Chairs) -> None:
        while waiting and batch.id not in wound_down:
            played = await play_set(batch, waiting.pop(), chairs)
            if played.silent:
                waiting.clear()
            report(played)

    with Clock(batch.conditions.deadline_ms) as clock:
        tables = [run_table(_chairs(batch, seating, clock, after_fault)) for _ in range(batch.tables)]
        await asyncio.gather(*tables)
        for line in clock.lines:
            await line.settle()


async def play_set(batch: Batch, deal: SetSpec, chairs: Chairs) -> PlayedSet:
    conditions = batch.conditions
    records = []
    faulted: set[str] = set()
    answered: set[str] = set()
    unheard = False
    for rotation in range(conditions.rules.sides):
        origin = msgspec.structs.replace(deal.origin, rotation=rotation)
        record, moved = await play_game(
            SetGame(deal.seed, origin, conditions.rules, conditions.deadline_ms, batch.absent), chairs
        )
        records.append(msgspec.json.encode(record))
        faulted.update(record.seats[fault.seat] for fault in record.faults)
        answered |= moved
        unheard |= any(fault.kind in ("timeout", "unreachable") for fault in record.faults)
    return PlayedSet(deal.origin.set_number, records, sorted(faulted - answered), unheard)


def _line_to(address: Address, clock: Clock) -> BotConnection:
    if not address.container:
        return BotConnection(address, clock)
    from referee.hosting.containers.priority import PriorityConnection  # Docker's library is slow to import

    return PriorityConnection(address, clock)


def _chairs(batch: Batch, seating: Seating, clock: Clock, after_fault: AfterFault) -> Chairs:
    async def recover(name: str, seat: int, fault: BotFault) -> BotFault:
        fault, address = await after_fault(name, seat, fault)
        if address != (line := chairs[name, seat].line).address:
            line.point_at(address)
        return fault

    # The seats at one URL share a connection, for a simple server serves only one at a time.
    lines: dict[object, BotConnection] = {}
    chairs: dict[tuple[str, int], Chair] = {}
    for entrant in batch.entrants:
        name, hosted = entrant.name, entrant.source.hosted
        for seat, address in enumerate(seating[name]):
            key = (name, seat) if hosted else (entrant.source.endpoint, address.within)
            if key not in lines:
                lines[key] = _line_to(address, clock)
            chairs[name, seat] = Chair(
                lines[key], entrant.info.notify, partial(recover, name, seat) if hosted else None
            )
    return chairs
