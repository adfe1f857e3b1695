"""Keeps seat groups warm between batches, within a memory budget.

The lock guards only the lists. Whoever takes a group out of them pauses or stops it afterwards.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from referee.hosting.memory import room_for_tables, seat_charge
from referee.hosting.seat_group import Booking, SeatGroup

__all__ = ["Booking", "SeatPool"]

_AWAKE_SECONDS = 1.0
"""A group is not put to rest at once, because the next batch often wants it."""


class SeatPool:
    def __init__(self, budget: int, bot_memory: int, new_group: Callable[[Booking], SeatGroup]) -> None:
        self._budget, self._bot_memory, self._new_group = budget, bot_memory, new_group
        self._playing: list[SeatGroup] = []
        self._idle: list[SeatGroup] = []  # least recently used first
        self._pausing: set[SeatGroup] = set()  # idle, and in the hands of a thread that puts them to rest
        self._retired: set[SeatGroup] = set()  # to be stopped as soon as they are out of anybody's hands
        self._closed = False
        self._changed = threading.Condition()
        self._timer: threading.Timer | None = None

    @contextmanager
    def lend(
        self, bookings: Sequence[Booking], check: Callable[[], None] = lambda: None
    ) -> Iterator[list[SeatGroup]]:
        """A group for each booking, once there is memory for them. `check` may raise to end the wait."""
        if not bookings:
            yield []
            return
        with self._changed:
            while not self._changed.wait_for(lambda: self._can_lend(bookings), 0.1):
                check()
            groups = [self._take(booking) for booking in bookings]
            self._playing += groups
        finished = False
        try:
            self._make_room()
            yield groups
            finished = True
        finally:
            self._take_back(groups, finished)

    def retire(self, league: str, playing_too: bool = True) -> None:
        """Stop the groups of a league that is over."""
        with self._changed:
            groups = self._idle + self._playing if playing_too else self._idle
            retired = {group for group in groups if group.booking.league == league}
            self._retired |= retired & {*self._playing, *self._pausing}
            leaving = retired - self._retired
            self._idle = [group for group in self._idle if group not in retired]
        self._stop(list(leaving))

    def close(self) -> None:
        """From now on the groups are left to the reaper, which ends them all at once."""
        self._closed = True

    def _is_reusable(self, group: SeatGroup, finished: bool) -> bool:
        """If what was being done with it did not finish, it may be in the middle of a move."""
        return finished and group.sound and not group.booking.conditions.trial and group not in self._retired

    def _charge(self, group: SeatGroup) -> float:
        if group.awake or group in self._playing:
            return group.booking.seats * seat_charge(group.booking.source, self._bot_memory, group.seat_bytes)
        return len(group.instances) * group.seat_bytes

    def _can_lend(self, bookings: Sequence[Booking]) -> bool:
        if any(group.booking in bookings for group in self._pausing):
            return False
        wanted = sum(booking.seats * seat_charge(booking.source, self._bot_memory, 0) for booking in bookings)
        if not (wanted and self._playing) or bookings[0].conditions.trial:
            return True
        warm = sum(len(group.instances) * group.seat_bytes for group in self._idle)
        return sum(map(self._charge, self._playing)) + wanted <= room_for_tables(self._budget, warm)

    def _take(self, booking: Booking) -> SeatGroup:
        for group in reversed(self._idle):
            if group.booking == booking:
                self._idle.remove(group)
                return group
        return self._new_group(booking)

    def _take_back(self, groups: list[SeatGroup], finished: bool) -> None:
        with self._changed:
            kept = [group for group in groups if self._is_reusable(group, finished)]
            self._playing = [group for group in self._playing if group not in kept]
            self._idle += kept
        try:
            self._stop([group for group in groups if group not in kept])
        finally:
            with self._changed:
                # Those that were stopped have counted against the budget until now.
                self._playing = [group for group in self._playing if group in kept or group not in groups]
                self._retired -= {*groups} - {*kept}
                self._changed.notify_all()
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(_AWAKE_SECONDS, self._make_room)
                self._timer.daemon = True
                self._timer.start()

    def _make_room(self) -> None:
        """Put the idle groups to rest, and stop the least recently used until all is within the budget."""
        for group in list(self._idle):
            self._rest(group)
        leaving = []
        with self._changed:
            # One that is awake here is another thread's to put to rest, or has only just come back.
            resting = [group for group in self._idle if not group.awake and group not in self._pausing]
            over = sum(map(self._charge, self._playing + resting)) - self._budget
            while over > 0 and resting:
                leaving.append(group := resting.pop(0))
                self._idle.remove(group)
                over -= self._charge(group)
        self._stop(leaving)

    def _rest(self, group: SeatGroup) -> None:
        with self._changed:
            if self._closed or not group.awake or group not in self._idle or group in self._pausing:
                return
            self._pausing.add(group)
        rested = False
        try:
            rested = group.rest()
        finally:
            with self._changed:
                self._pausing.remove(group)
                reusable = self._is_reusable(group, rested)
                self._idle = [other for other in self._idle if reusable or other is not group]
                self._retired.discard(group)
                self._changed.notify_all()
        self._stop([] if reusable else [group])

    def _stop(self, groups: list[SeatGroup]) -> None:
        for group in groups:
            if not self._closed:
                group.stop()
