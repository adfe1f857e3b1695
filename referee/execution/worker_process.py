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
from collections import deque
from collections.abc import Callable
from typing import IO, Any

from msgspec import Struct

from protocol.validation import problem
from referee.errors import RefereeFailure
from referee.execution.play import Seating, play_batch
from referee.league.batch import Batch, Outcome
from referee.table.address import Address
from referee.table.clock import run
from referee.table.replies import BotFault


class SeatTrouble(Struct):
    """Asks the parent to look at a hosted seat. It answers with the fault to record and the seat's address."""

    name: str
    seat: int
    fault: BotFault


class Lease(Struct):
    """The `time.monotonic()` at which to stop calling bots, whatever has become of the parent."""

    until: float


class WindDown(Struct):
    """Start no further set of this batch."""

    batch_id: str


def send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _listen(deliver: Callable[[Any], object]) -> None:
    try:
        while True:
            deliver(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _tell(message: object) -> None:
    try:
        send(sys.stdout.buffer, message)
    except OSError:
        os._exit(0)


async def _serve() -> None:
    inbox: asyncio.Queue[Any] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    until = math.inf
    wound_down: deque[str] = deque(maxlen=4)

    def receive(message: object) -> None:
        nonlocal until
        if isinstance(message, Lease):
            until = message.until
        elif isinstance(message, WindDown):
            wound_down.append(message.batch_id)
        else:
            inbox.put_nowait(message)

    async def keep_to_lease() -> None:
        while time.monotonic() < until:
            await asyncio.sleep(0.25)
        os._exit(0)

    async def after_fault(name: str, seat: int, fault: BotFault) -> tuple[BotFault, Address]:
        _tell(SeatTrouble(name, seat, fault))
        verdict: tuple[BotFault, Address] = await inbox.get()
        return verdict

    threading.Thread(
        target=_listen, args=[lambda message: loop.call_soon_threadsafe(receive, message)], daemon=True
    ).start()
    problem("bid-reply", {"bid": 1})  # loads the validator before any clock runs
    gc.freeze()
    batch: Batch
    seating: Seating
    while True:
        batch, seating = await inbox.get()
        began, watch = time.perf_counter(), asyncio.create_task(keep_to_lease())
        try:
            await play_batch(batch, seating, _tell, after_fault, wound_down)
        except RefereeFailure as failure:
            _tell(Outcome(failure=str(failure)))
        else:
            _tell(Outcome(time.perf_counter() - began))
        watch.cancel()


def main() -> None:
    run(_serve())
