"""A worker process. It only calls bots, so nothing else that the referee does can delay its clock.

It talks to its parent in pickles over its standard streams, and exits the moment that the parent is gone.
"""

import asyncio
import os
import pickle
import sys
import threading
from collections.abc import Callable
from typing import IO, Any

from msgspec import Struct

from protocol.validation import problem
from referee.errors import RefereeFailure
from referee.league.batch import Batch, Outcome, Seating, play_batch
from referee.table.address import Address
from referee.table.clock import run
from referee.table.replies import BotFault


class SeatTrouble(Struct):
    """Asks the parent to look at a hosted seat. It answers with the fault to record and the seat's address."""

    name: str
    seat: int
    fault: BotFault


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
    deliver = lambda message: loop.call_soon_threadsafe(inbox.put_nowait, message)  # noqa: E731
    threading.Thread(target=_listen, args=[deliver], daemon=True).start()

    async def after_fault(name: str, seat: int, fault: BotFault) -> tuple[BotFault, Address]:
        _tell(SeatTrouble(name, seat, fault))
        verdict: tuple[BotFault, Address] = await inbox.get()
        return verdict

    problem("bid-reply", {"bid": 1})  # loads the validator before any clock runs
    batch: Batch
    seating: Seating
    while True:
        batch, seating = await inbox.get()
        began = loop.time()
        try:
            await play_batch(batch, seating, _tell, after_fault)
        except RefereeFailure as failure:
            _tell(Outcome(failure=str(failure)))
        else:
            _tell(Outcome(loop.time() - began))


def main() -> None:
    run(_serve())
