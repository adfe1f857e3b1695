"""Gives the seat that is thinking the whole of its table's core, whatever the other seats are doing."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from time import perf_counter

from referee.hosting.containers.engine import ERRORS, connect
from referee.table.clock import Clock

WAITING_SHARES = 2
STARTING_SHARES = 4096
THINKING_SHARES = 262144

RAISE_AFTER = 0.08
"""Of the deadline. A quicker reply costs no call to the engine, and a busy neighbour can steal only this much."""

_api = cache(connect)
_in_order = ThreadPoolExecutor(1)


def cgroup_parent(driver: str) -> str:
    """Bots get a cgroup of their own at the top of the tree, which all the referees on an engine share.

    A weight counts only among siblings. By default, a thinking seat's siblings would be the engine itself under
    systemd, and the referee under Compose, and it would starve them.
    """
    return "pikk.slice" if driver == "systemd" else "/pikk"


def set_shares(container: str, shares: int) -> bool:
    try:
        _api().update_container(container, cpu_shares=shares)
    except ERRORS:
        return False
    return True


class ContainerPriority:
    """The `Priority` of one container."""

    def __init__(self, container: str, clock: Clock) -> None:
        self._container, self._clock = container, clock
        self._raising: Future[bool] | None = None
        self._lowering: Future[bool] | None = None
        self._looked = 0.0
        self._credit = 0.0

    def still_thinking(self, seconds: float) -> float:
        now, delay = perf_counter(), 0.0
        if not self._raising:
            if seconds > self._clock.deadline * RAISE_AFTER:
                self._raising = _in_order.submit(set_shares, self._container, THINKING_SHARES)
                self._credit = self._clock.deadline
        elif not self._raising.done() and self._credit > 0:
            delay = min(now - self._looked, self._clock.longest_step)
            self._credit -= delay
        self._looked = now
        return delay

    def answered(self) -> bool:
        raising, self._raising = self._raising, None
        if not raising:
            return True
        self._lowering = _in_order.submit(set_shares, self._container, WAITING_SHARES)
        return not raising.done() or raising.result()

    async def settle(self) -> None:
        if self._lowering:
            await asyncio.wrap_future(self._lowering)
