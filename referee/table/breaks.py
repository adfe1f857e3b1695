"""Breaks between moves, in which a table may let another have its core."""

import asyncio
from collections.abc import Awaitable, Callable

_EVERY_SECONDS = 0.5


class Breaks:
    def __init__(self, take: Callable[[], Awaitable[object]] | None = None) -> None:
        """With nothing to do in a break, none is ever due."""
        self._take = take
        self.due = take is not None
        """Set by a timer, so that a move costs no look at the time."""

    async def take_if_due(self) -> None:
        if self.due and self._take:
            await self._take()
            self.due = False
            asyncio.get_running_loop().call_later(_EVERY_SECONDS, setattr, self, "due", True)
