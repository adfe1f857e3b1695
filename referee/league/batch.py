"""The unit of work: some sets of one match. Plain data goes in, and records come out."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from enum import IntEnum
from functools import partial

import msgspec
from msgspec import Struct

from protocol.messages import Info
from referee.game.records import Origin
from referee.game.sets import SetGame
from referee.hosting.crew import Terms
from referee.hosting.sources import Source
from referee.table.address import Address
from referee.table.clock import Clock
from referee.table.line import Line
from referee.table.replies import BotFault
from referee.table.table import Chair, Chairs, play_game


class Need(IntEnum):
    """What a bot needs of the machine that plays it. Each includes the one before."""

    NOTHING = 0
    CORE = 1
    SANDBOX = 2


class Entrant(Struct, frozen=True):
    name: str
    source: Source
    info: Info
    log: str | None = None
    """The name of its log, if not the bot's own."""
    seat_bytes: int = 0
    """The memory that one seat of a hosted bot uses."""

    @property
    def need(self) -> Need:
        return Need(self.source.hosted + self.source.contained)


class Deal(Struct, frozen=True):
    """One set to play."""

    seed: str
    origin: Origin


class Batch(Struct, frozen=True):
    id: str
    league: str
    terms: Terms
    entrants: tuple[Entrant, ...]
    """The bots to call."""
    absent: tuple[str, ...]
    """The bots that forfeit without being called."""
    deals: tuple[Deal, ...]
    tables: int
    """How many sets to play at once: this batch's share of each URL bot's `concurrency`."""
    doubtful: dict[str, float] = {}
    """Bots that must first answer `GET /`, and the seconds that each has to do so."""

    @property
    def need(self) -> Need:
        return max((entrant.need for entrant in self.entrants), default=Need.NOTHING)

    @property
    def remote(self) -> bool:
        """Whether it calls a bot at a URL."""
        return not all(entrant.source.hosted for entrant in self.entrants)


class PlayedSet(Struct, frozen=True):
    set_number: int
    records: list[bytes]
    silent: list[str]
    """The bots that were called and never gave a valid reply."""
    unheard: bool = False
    """Some reply was late or never came, which a broken network would cause too."""


class Outcome(Struct, frozen=True):
    """The last word on a batch. Its sets that were not reported as played are still to play.

    With nothing set, it was called off or its worker was lost, which is nobody's failure.
    """

    seconds: float = 0
    seating_seconds: float = 0
    down: dict[str, str] = {}
    """Bots that did not come up, and why."""
    failure: str | None = None


Post = Callable[[PlayedSet | Outcome], None]

Seating = Mapping[str, list[Address]]
"""For each entrant, its address in every seat."""

AfterFault = Callable[[str, int, BotFault], Awaitable[tuple[BotFault, Address]]]


async def play_batch(
    batch: Batch, seating: Seating, report: Callable[[PlayedSet], None], after_fault: AfterFault
) -> None:
    """Report each set as it ends. A silent bot ends the batch early, as the scheduler sets it aside."""
    waiting = list(reversed(batch.deals))

    async def run_table(chairs: Chairs) -> None:
        while waiting:
            played = await play_set(batch, waiting.pop(), chairs)
            if played.silent:
                waiting.clear()
            report(played)

    with Clock(batch.terms.deadline_ms) as clock:
        tables = [run_table(_chairs(batch, seating, clock, after_fault)) for _ in range(batch.tables)]
        await asyncio.gather(*tables)
        for line in clock.lines:
            await line.settle()


async def play_set(batch: Batch, deal: Deal, chairs: Chairs) -> PlayedSet:
    terms = batch.terms
    records = []
    faulted: set[str] = set()
    answered: set[str] = set()
    unheard = False
    for rotation in range(terms.rules.sides):
        origin = msgspec.structs.replace(deal.origin, rotation=rotation)
        record, moved = await play_game(
            SetGame(deal.seed, origin, terms.rules, terms.deadline_ms, batch.absent), chairs
        )
        records.append(msgspec.json.encode(record))
        faulted.update(record.seats[fault.seat] for fault in record.faults)
        answered |= moved
        unheard |= any(fault.kind in ("timeout", "unreachable") for fault in record.faults)
    return PlayedSet(deal.origin.set_number, records, sorted(faulted - answered), unheard)


def _line_to(address: Address, clock: Clock) -> Line:
    if not address.container:
        return Line(address, clock)
    from referee.hosting.containers.priority import PriorityLine  # Docker's library is slow to import

    return PriorityLine(address, clock)


def _chairs(batch: Batch, seating: Seating, clock: Clock, after_fault: AfterFault) -> Chairs:
    async def recover(name: str, seat: int, fault: BotFault) -> BotFault:
        fault, address = await after_fault(name, seat, fault)
        if address != (line := chairs[name, seat].line).address:
            line.point_at(address)
        return fault

    # The seats at one URL share a connection, for a simple server serves only one at a time.
    lines: dict[object, Line] = {}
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
