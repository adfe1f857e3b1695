"""Plays a batch's sets at their tables, inside a worker process."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Protocol

import msgspec

from referee.game.sets import SetGame
from referee.hosting.seat_connection import connect_to_seat
from referee.league.batch import Batch, PlayedSet, SetSpec
from referee.table.address import Address
from referee.table.breaks import Breaks
from referee.table.clock import Clock
from referee.table.connection import BotConnection
from referee.table.fault_report import FaultReport
from referee.table.replies import BotFault
from referee.table.table import Chair, Chairs, play_game

Seating = Mapping[str, list[Address]]
"""For each entrant, its address in every seat."""


class Parent(Protocol):
    """The process that owns the seats, as a batch sees it."""

    winding_down: bool

    def report(self, played: PlayedSet) -> None: ...

    def report_fault(self, name: str, report: FaultReport) -> None: ...

    async def begin(self, games: Sequence[SetGame]) -> None:
        """Returns when the logs of the hosted bots know that these games come next."""

    async def look_into(self, name: str, seat: int, fault: BotFault) -> tuple[BotFault, Address]:
        """The fault to record, and where the seat now listens."""

    async def give_way(self) -> None:
        """Returns when the table has its core, which is at once if no other table wants it."""


async def play_batch(batch: Batch, seating: Seating, parent: Parent) -> None:
    """Report each set as it ends. A silent bot ends the batch early, as the dispatcher sets it aside."""
    waiting = list(reversed(batch.deals))

    async def give_way() -> None:
        await clock.settle()
        await parent.give_way()

    async def run_table(chairs: Chairs) -> None:
        breaks = Breaks(give_way if batch.need else None)
        while waiting and not parent.winding_down:
            games = _games_of(batch, waiting.pop())
            if batch.need:
                await parent.begin(games)
            played = await play_set(games, chairs, breaks)
            if played.silent:
                waiting.clear()
            parent.report(played)

    with Clock(batch.conditions.deadline_ms) as clock:
        await asyncio.gather(
            *(run_table(_chairs(batch, seating, clock, parent)) for _ in range(batch.tables))
        )
        await clock.settle()
    await asyncio.sleep(0)  # the sockets close now, before another batch may call the same bots


def _games_of(batch: Batch, deal: SetSpec) -> list[SetGame]:
    rules, deadline_ms = batch.conditions.rules, batch.conditions.deadline_ms
    origins = [msgspec.structs.replace(deal.origin, rotation=rotation) for rotation in range(rules.sides)]
    return [SetGame(deal.seed, origin, rules, deadline_ms, batch.absent) for origin in origins]


async def play_set(games: Sequence[SetGame], chairs: Chairs, breaks: Breaks) -> PlayedSet:
    records = []
    faulted: set[str] = set()
    answered: set[str] = set()
    unheard = False
    for dealt in games:
        record, moved = await play_game(dealt, chairs, breaks)
        records.append(msgspec.json.encode(record))
        faulted.update(record.seats[fault.seat] for fault in record.faults)
        answered |= moved
        unheard |= any(fault.kind in ("timeout", "unreachable") for fault in record.faults)
    return PlayedSet(games[0].origin.set_number, records, sorted(faulted - answered), unheard)


def _chairs(batch: Batch, seating: Seating, clock: Clock, parent: Parent) -> Chairs:
    async def recover(name: str, seat: int, fault: BotFault) -> BotFault:
        fault, address = await parent.look_into(name, seat, fault)
        if address != (connection := chairs[name, seat].connection).address:
            connection.point_at(address)
        return fault

    # The seats at one URL share a connection, because a simple server serves only one at a time.
    connections: dict[object, BotConnection] = {}
    chairs: dict[tuple[str, int], Chair] = {}
    for entrant in batch.entrants:
        name, hosted = entrant.name, entrant.source.hosted
        for seat, address in enumerate(seating[name]):
            key = (name, seat) if hosted else (entrant.source.endpoint, address.within)
            if key not in connections:
                connections[key] = connect_to_seat(address, clock)
            after_fault = partial(recover, name, seat) if hosted else None
            chairs[name, seat] = Chair(
                connections[key], entrant.info.notify, after_fault, partial(parent.report_fault, name)
            )
    return chairs
