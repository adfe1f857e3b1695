"""The bots' clock. It stops while the referee is not running, and one timer serves every open request."""

import asyncio
import math
import sys
from collections.abc import Callable, Coroutine
from time import perf_counter
from typing import Any, Protocol, Self, TypeVar

Value = TypeVar("Value")


def run(main: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run`, on uvloop wherever that exists."""
    if sys.platform == "win32":
        return asyncio.run(main)
    import uvloop

    return uvloop.run(main)


async def patiently(work: Coroutine[Any, Any, Value], seconds: float) -> Value:
    """`asyncio.wait_for` in steps, so that a pause of the referee uses up one step and not the whole wait."""
    task = asyncio.ensure_future(work)
    try:
        for _ in range(math.ceil(seconds * 4)):
            await asyncio.wait([task], timeout=0.25)
            if task.done():
                return task.result()
        raise TimeoutError
    finally:
        if task.cancel():
            await asyncio.wait([task])


class Timed(Protocol):
    """A connection, as the clock sees it."""

    started: float

    def check(self, seconds: float) -> None:
        """Called at each tick. The reply had not arrived this long after `started`."""

    def send(self) -> None: ...

    async def settle(self) -> None: ...

    def close(self) -> None: ...


class Clock:
    def __init__(self, deadline_ms: int) -> None:
        self.deadline_ms = deadline_ms
        self.deadline = deadline_ms / 1000
        self.longest_step = min(0.02, max(self.deadline / 4, 0.002))
        """A longer gap between two ticks means that the referee was paused or overloaded."""
        self.connections: list[Timed] = []
        self.unsent: list[Timed] | None = None
        """While moves are being made, the connections whose requests wait for the last of them."""
        self._answers: list[tuple[Callable[[Any, float], None], object, float]] = []
        self._interval = min(0.005, max(self.deadline / 100, 0.001))
        self._last = perf_counter()

    def __enter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._tick()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        for connection in self.connections:
            connection.close()
        self._answers.clear()

    async def settle(self) -> None:
        """Between moves: wait until no seat has more CPU priority than another."""
        for connection in self.connections:
            await connection.settle()

    def deliver(self, listener: Callable[[Any, float], None], answer: object, seconds: float) -> None:
        """All the reads of a turn of the loop come first, then all the moves, then all the writes.

        Going into the kernel between moves would empty the processor's caches each time.
        """
        if not self._answers:
            self._loop.call_soon(self._make_moves)
        self._answers.append((listener, answer, seconds))

    def _make_moves(self) -> None:
        answers, self._answers = self._answers, []
        unsent: list[Timed] = []
        self.unsent = unsent
        for listener, answer, seconds in answers:
            listener(answer, seconds)
        self.unsent = None
        for connection in unsent:
            connection.send()

    def forgive_stall(self, now: float) -> None:
        """If the referee has not run for a while, take that time off every open request."""
        lost = now - self._last - self.longest_step
        if lost > 0:
            self._last += lost
            for connection in self.connections:
                connection.started = min(now, connection.started + lost)

    def _tick(self) -> None:
        self._timer = self._loop.call_later(self._interval, self._tick)
        now = perf_counter()
        self.forgive_stall(now)
        # Judge by the previous tick: the sockets have been read since, so a reply that was waiting is in.
        polled, self._last = self._last, now
        for connection in self.connections:
            connection.check(polled - connection.started)
