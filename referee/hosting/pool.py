"""Keeps crews warm between batches, within a memory budget. One pool serves all of a machine's workers.

A crew of containers that is awake counts at its limit, and any other at what it uses.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import psutil
from msgspec import Struct

from referee.hosting.crew import Crew, Terms
from referee.hosting.host import Host
from referee.hosting.instance import MB, SIDECAR_BYTES
from referee.hosting.sources import Source

_WARM_SHARE = 1 / 3
"""Of the budget. Tables may not take this from the crews at rest, or every batch would start its bots anew."""
_AWAKE_SECONDS = 1.0
"""A crew is not put to rest at once, because the next batch often wants it."""


class Booking(Struct, frozen=True):
    """A crew serves only the booking that it was started for: two leagues may have the same deals."""

    league: str
    log_name: str
    source: Source
    terms: Terms


class Fit(Struct, frozen=True):
    """How a league fits in the budget."""

    tables: int | None = None
    """How many of its tables can be in play at once."""
    block: int | None = None
    """If its bots cannot all be warm: how many can stay so while the others rotate past them."""


def fit_in(
    budget: int, bot_memory: int, seats: Sequence[tuple[Source, int]], terms: Terms, slots: int
) -> Fit:
    """`seats` has each bot's source, and the bytes that one seat of it uses."""
    players, sides = terms.rules.players, terms.rules.sides
    crews = [used * players for source, used in seats if source.hosted]
    if not (warm := sum(crews)):
        return Fit()
    crew = warm / len(crews)
    contained = any(source.contained for source, _ in seats)
    table = sides * (players * (bot_memory + SIDECAR_BYTES) if contained else crew)
    tables = max(1, min(slots, int((budget - min(warm, budget * _WARM_SHARE)) // table)))
    capacity = max(0, int((budget - tables * table) // crew)) + tables * sides
    # Each table has a visitor, and the one before it must be older than the block when room is made.
    block = max(1, capacity - 2 * tables) if capacity < len(crews) else None
    return Fit(tables if tables < slots else None, block)


@dataclass(eq=False)
class _Stay:
    booking: Booking
    crew: Crew
    used: int = 0
    awake: bool = True


class Pool:
    def __init__(self, host: Host, budget_mb: int | None = None) -> None:
        memory = psutil.virtual_memory()
        self.budget = budget_mb * MB if budget_mb else int(min(memory.total * 0.8, memory.available * 0.9))
        self.host = host
        self._idle: list[_Stay] = []  # least recently used first
        self._playing: list[_Stay] = []
        self._changed = threading.Condition()
        self._timer: threading.Timer | None = None

    @contextmanager
    def table(self, bookings: Sequence[Booking]) -> Iterator[list[Crew]]:
        """A crew for each booking, for one table alone, once there is memory for them. The caller fills them."""
        if not bookings:
            yield []
            return
        with self._changed:
            self._changed.wait_for(lambda: self._has_room(bookings))
            stays = [self._take(booking) for booking in bookings]
            self._playing += stays
            self._make_room()
        try:
            yield [stay.crew for stay in stays]
        except BaseException:
            for stay in stays:
                stay.crew.reusable = False
            raise
        finally:
            self._take_back(stays)

    def retire(self, league: str, playing_too: bool = True) -> None:
        """Stop the crews of a league that is over."""
        with self._changed:
            for stay in self._playing if playing_too else ():
                stay.crew.reusable &= stay.booking.league != league
            leaving = self._remove_idle(lambda stay: stay.booking.league == league)
        for stay in leaving:
            self._stop(stay)

    def close(self) -> None:
        self.host.close()

    def _limit(self, seats: int) -> int:
        return seats * (self.host.bot_memory + SIDECAR_BYTES)

    def _charge(self, stay: _Stay) -> int:
        terms = stay.booking.terms
        if stay.awake and stay.booking.source.contained:
            return self._limit(1 if terms.trial else terms.rules.players)
        return stay.used

    def _has_room(self, bookings: Sequence[Booking]) -> bool:
        if not self._playing or bookings[0].terms.trial:
            return True
        wanted = sum(
            self._limit(booking.terms.rules.players) for booking in bookings if booking.source.contained
        )
        warm = min(sum(stay.used for stay in self._idle), self.budget * _WARM_SHARE)
        return not wanted or sum(map(self._charge, self._playing)) + wanted + warm <= self.budget

    def _take(self, booking: Booking) -> _Stay:
        for stay in reversed(self._idle):
            if stay.booking == booking:
                self._idle.remove(stay)
                stay.awake = True
                return stay
        return _Stay(
            booking, Crew(partial(self.host.launch, booking.source, booking.log_name), booking.terms)
        )

    def _take_back(self, stays: list[_Stay]) -> None:
        for stay in stays:
            if not stay.crew.reusable:
                self._stop(stay)
        with self._changed:
            self._playing = [stay for stay in self._playing if stay not in stays]
            self._idle += [stay for stay in stays if stay.crew.instances]
            self._changed.notify_all()
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_AWAKE_SECONDS, self._make_room)
            self._timer.daemon = True
            self._timer.start()

    def _make_room(self) -> None:
        """Put the idle crews to rest, and stop the least recently used until all is within the budget."""
        with self._changed:
            for stay in self._remove_idle(lambda stay: stay.awake and not self._rest(stay)):
                self._stop(stay)
            while self._idle and sum(map(self._charge, self._playing + self._idle)) > self.budget:
                self._stop(self._idle.pop(0))

    def _rest(self, stay: _Stay) -> bool:
        used = None if self.host.keeper.closed else stay.crew.rest()
        stay.awake, stay.used = False, used or 0
        return used is not None

    def _remove_idle(self, leaves: Callable[[_Stay], bool]) -> list[_Stay]:
        leaving = [stay for stay in self._idle if leaves(stay)]
        self._idle = [stay for stay in self._idle if stay not in leaving]
        return leaving

    def _stop(self, stay: _Stay) -> None:
        if not self.host.keeper.closed:
            stay.crew.stop()
