"""Keeps groups warm between batches, within a memory budget. One pool serves all of a machine's workers.

A group of containers that is awake counts at its limit, and any other at what it uses.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import psutil
from msgspec import Struct

from referee.hosting.conditions import Conditions
from referee.hosting.host import Host
from referee.hosting.instance import MB, SIDECAR_BYTES
from referee.hosting.memory import WARM_SHARE
from referee.hosting.seat_group import SeatGroup
from referee.hosting.sources import Source

_AWAKE_SECONDS = 1.0
"""A group is not put to rest at once, because the next batch often wants it."""


class Booking(Struct, frozen=True):
    """A group serves only the booking that it was started for: two leagues may have the same deals."""

    league: str
    log_name: str
    source: Source
    conditions: Conditions


@dataclass(eq=False)
class _Stay:
    booking: Booking
    group: SeatGroup
    used: int = 0
    awake: bool = True


class SeatPool:
    def __init__(self, host: Host, budget_mb: int | None = None) -> None:
        memory = psutil.virtual_memory()
        self.budget = budget_mb * MB if budget_mb else int(min(memory.total * 0.8, memory.available * 0.9))
        self.host = host
        self._idle: list[_Stay] = []  # least recently used first
        self._playing: list[_Stay] = []
        self._changed = threading.Condition()
        self._timer: threading.Timer | None = None

    @contextmanager
    def table(self, bookings: Sequence[Booking]) -> Iterator[list[SeatGroup]]:
        """A group for each booking, for one table alone, once there is memory for them. The caller fills them."""
        if not bookings:
            yield []
            return
        with self._changed:
            self._changed.wait_for(lambda: self._has_room(bookings))
            stays = [self._take(booking) for booking in bookings]
            self._playing += stays
            self._make_room()
        try:
            yield [stay.group for stay in stays]
        except BaseException:
            for stay in stays:
                stay.group.reusable = False
            raise
        finally:
            self._take_back(stays)

    def retire(self, league: str, playing_too: bool = True) -> None:
        """Stop the groups of a league that is over."""
        with self._changed:
            for stay in self._playing if playing_too else ():
                stay.group.reusable &= stay.booking.league != league
            leaving = self._remove_idle(lambda stay: stay.booking.league == league)
        for stay in leaving:
            self._stop(stay)

    def close(self) -> None:
        self.host.close()

    def _limit(self, seats: int) -> int:
        return seats * (self.host.bot_memory + SIDECAR_BYTES)

    def _charge(self, stay: _Stay) -> int:
        conditions = stay.booking.conditions
        if stay.awake and stay.booking.source.contained:
            return self._limit(1 if conditions.trial else conditions.rules.players)
        return stay.used

    def _has_room(self, bookings: Sequence[Booking]) -> bool:
        if not self._playing or bookings[0].conditions.trial:
            return True
        wanted = sum(
            self._limit(booking.conditions.rules.players) for booking in bookings if booking.source.contained
        )
        warm = min(sum(stay.used for stay in self._idle), self.budget * WARM_SHARE)
        return not wanted or sum(map(self._charge, self._playing)) + wanted + warm <= self.budget

    def _take(self, booking: Booking) -> _Stay:
        for stay in reversed(self._idle):
            if stay.booking == booking:
                self._idle.remove(stay)
                stay.awake = True
                return stay
        return _Stay(
            booking,
            SeatGroup(partial(self.host.launch, booking.source, booking.log_name), booking.conditions),
        )

    def _take_back(self, stays: list[_Stay]) -> None:
        for stay in stays:
            if not stay.group.reusable:
                self._stop(stay)
        with self._changed:
            self._playing = [stay for stay in self._playing if stay not in stays]
            self._idle += [stay for stay in stays if stay.group.instances]
            self._changed.notify_all()
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_AWAKE_SECONDS, self._make_room)
            self._timer.daemon = True
            self._timer.start()

    def _make_room(self) -> None:
        """Put the idle groups to rest, and stop the least recently used until all is within the budget."""
        with self._changed:
            for stay in self._remove_idle(lambda stay: stay.awake and not self._rest(stay)):
                self._stop(stay)
            while self._idle and sum(map(self._charge, self._playing + self._idle)) > self.budget:
                self._stop(self._idle.pop(0))

    def _rest(self, stay: _Stay) -> bool:
        used = None if self.host.reaper.closed else stay.group.rest()
        stay.awake, stay.used = False, used or 0
        return used is not None

    def _remove_idle(self, leaves: Callable[[_Stay], bool]) -> list[_Stay]:
        leaving = [stay for stay in self._idle if leaves(stay)]
        self._idle = [stay for stay in self._idle if stay not in leaving]
        return leaving

    def _stop(self, stay: _Stay) -> None:
        if not self.host.reaper.closed:
            stay.group.stop()
