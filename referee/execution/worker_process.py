"""A worker process. It only calls bots, so nothing else that the referee does can delay its clock.

It talks to its parent in pickles over its standard streams, and exits the moment that the parent is gone.
"""

import asyncio
import gc
import math
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO, Any

from msgspec import Struct

from protocol.validation import problem
from referee.errors import RefereeFailure
from referee.execution.play import Seating, play_batch
from referee.game.sets import SetGame
from referee.league.batch import Batch, Outcome, PlayedSet
from referee.table.address import Address
from referee.table.clock import run
from referee.table.fault_report import FaultReport
from referee.table.replies import BotFault


class Lease(Struct):
    """From the parent, before each batch and whenever it changes."""

    until: float
    """The `time.monotonic()` at which to stop calling bots, whatever has become of the parent."""
    winding_down: bool
    """Start no further set."""


class SeatTrouble(Struct):
    """Asks the parent to look at a hosted seat. It answers with the fault to record and the seat's address."""

    name: str
    seat: int
    fault: BotFault


class BetweenMoves(Struct):
    """Tells the parent that another table may have the core now. It answers when play can go on."""


class SetBegins(Struct):
    """The parent answers when it has told the seats' logs. In a set, each instance plays one game."""

    seats: list[tuple[str, int, str, str]]
    """The bot, its seat, the game's id, and the id that the seat is told."""


class Faulted(Struct):
    name: str
    report: FaultReport


ToParent = PlayedSet | SeatTrouble | BetweenMoves | SetBegins | Faulted | Outcome


def send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _listen(deliver: Callable[[Any], object]) -> None:
    try:
        while True:
            deliver(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _tell(message: ToParent) -> None:
    try:
        send(sys.stdout.buffer, message)
    except OSError:
        os._exit(0)


class _Parent:
    def __init__(self) -> None:
        self.inbox: asyncio.Queue[Any] = asyncio.Queue()
        self.winding_down = False
        self._until = math.inf

    def receive(self, message: object) -> None:
        if isinstance(message, Lease):
            self._until, self.winding_down = message.until, message.winding_down
        else:
            self.inbox.put_nowait(message)

    async def keep_to_lease(self) -> None:
        while time.monotonic() < self._until:
            await asyncio.sleep(0.25)
        os._exit(0)

    def report(self, played: PlayedSet) -> None:
        _tell(played)

    def report_fault(self, name: str, report: FaultReport) -> None:
        _tell(Faulted(name, report))

    async def begin(self, games: Sequence[SetGame]) -> None:
        _tell(
            SetBegins(
                [(name, seat, g.id, g.game_ids[seat]) for g in games for seat, name in enumerate(g.seats)]
            )
        )
        await self.inbox.get()

    async def look_into(self, name: str, seat: int, fault: BotFault) -> tuple[BotFault, Address]:
        _tell(SeatTrouble(name, seat, fault))
        verdict: tuple[BotFault, Address] = await self.inbox.get()
        return verdict

    async def give_way(self) -> None:
        _tell(BetweenMoves())
        await self.inbox.get()


async def _serve() -> None:
    parent, loop = _Parent(), asyncio.get_running_loop()
    threading.Thread(
        target=_listen, args=[lambda message: loop.call_soon_threadsafe(parent.receive, message)], daemon=True
    ).start()
    problem("bid-reply", {"bid": 1})  # loads the validator before any clock runs
    gc.freeze()
    batch: Batch
    seating: Seating
    while True:
        batch, seating = await parent.inbox.get()
        began, watch = time.perf_counter(), asyncio.create_task(parent.keep_to_lease())
        try:
            await play_batch(batch, seating, parent)
        except RefereeFailure as failure:
            _tell(Outcome(failure=str(failure)))
        else:
            _tell(Outcome(time.perf_counter() - began))
        watch.cancel()


def main() -> None:
    run(_serve())
