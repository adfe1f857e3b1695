"""Gives the seat that is thinking the whole of its table's core, whatever the other seats are doing."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from time import perf_counter

from referee.errors import RefereeFailure
from referee.hosting.containers.engine import ERRORS, connect
from referee.hosting.containers.seat import RESTING_SHARES, THINKING_SHARES
from referee.table.address import Address
from referee.table.clock import Clock
from referee.table.connection import Answer, BotConnection

RAISE_AFTER = 0.08
"""Of the deadline. A quicker reply costs no call to the engine, and a busy neighbour can steal only this much."""

_api = cache(connect)
_in_order = ThreadPoolExecutor(1)


def _set_shares(container: str | None, shares: int) -> bool:
    try:
        _api().update_container(str(container), cpu_shares=shares)
    except ERRORS:
        return False
    return True


class PriorityConnection(BotConnection):
    def __init__(self, address: Address, clock: Clock) -> None:
        super().__init__(address, clock)
        self._raising: Future[bool] | None = None
        self._looked = 0.0
        self._credit = 0.0

    def check(self, seconds: float) -> None:
        if not self.waiting:
            return
        now = perf_counter()
        if not self._raising:
            if seconds > self._clock.deadline * RAISE_AFTER:
                self._raising = _in_order.submit(_set_shares, self.address.container, THINKING_SHARES)
                self._credit = self._clock.deadline
        elif not self._raising.done() and self._credit > 0:
            # The engine's delay is ours, so the bot's clock stands still for it.
            delay = min(now - self._looked, self._clock.longest_step)
            self.started += delay
            self._credit -= delay
            seconds -= delay
        self._looked = now
        super().check(seconds)

    async def settle(self) -> None:
        await super().settle()
        await asyncio.wrap_future(_in_order.submit(lambda: None))

    def _answer(self, answer: Answer) -> None:
        if raising := self._raising:
            self._raising = None
            _in_order.submit(_set_shares, self.address.container, RESTING_SHARES)
            if self._late and raising.done() and not raising.result():
                self._late, answer = False, RefereeFailure("Docker did not give a bot its share of the CPU.")
        super()._answer(answer)
