"""Which sets of each pairing are still to play, and which match is next."""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from referee.league.pairings import Pairing


@dataclass(eq=False)
class Match:
    """Sets are numbered from 1. Those below `fresh` are done, unless they are `in_play` or `put_back`."""

    pairing: Pairing
    last: int = 0
    done: int = 0
    fresh: int = 1
    put_back: set[int] = field(default_factory=set)
    in_play: set[int] = field(default_factory=set)
    silences: Counter[str] = field(default_factory=Counter)
    """For each bot, how many sets in a row it has given no valid reply in."""
    forfeits_up_to: Counter[str] = field(default_factory=Counter)
    """For each bot, the last set that it forfeits without being called."""
    one_at_a_time: bool = False
    """After a silent set, so that one outage is not charged for several."""

    @property
    def next_set(self) -> int:
        return min(self.put_back, default=self.fresh)

    @property
    def first_open(self) -> int:
        return min(self.in_play | self.put_back, default=self.fresh)

    @property
    def missing(self) -> int:
        return max(0, self.last + 1 - self.fresh) + sum(n <= self.last for n in self.in_play | self.put_back)

    def forfeited_by(self, name: str) -> bool:
        return self.next_set <= self.forfeits_up_to[name]

    def take(self, count: int) -> list[int]:
        numbers: list[int] = []
        while len(numbers) < count and (number := self.next_set) <= self.last:
            self.mark_taken(number)
            numbers.append(number)
        self.in_play.update(numbers)
        return numbers

    def mark_taken(self, number: int) -> bool:
        """False if it had been taken before."""
        if number < self.fresh:
            waiting = number in self.put_back
            self.put_back.discard(number)
            return waiting
        self.put_back.update(range(self.fresh, number))
        self.fresh = number + 1
        return True


Place = tuple[object, ...]
Found = TypeVar("Found")


class MatchQueue:
    """The matches that have a set to send, in the order of `place_of`."""

    def __init__(self, place_of: Callable[[Match], Place]) -> None:
        self._place_of = place_of
        self._heap: list[tuple[Place, Pairing, Match]] = []
        self._places: dict[Match, Place] = {}

    def update(self, match: Match) -> None:
        """Call this whenever a match's next or last set may have changed."""
        if match.next_set > match.last:
            self._places.pop(match, None)
        elif (place := self._place_of(match)) != self._places.get(match):
            self._places[match] = place
            # Its earlier entry stays in the heap, and is dropped when it comes to the top.
            heapq.heappush(self._heap, (place, match.pairing, match))

    def find(self, attempt: Callable[[Match], Found | None], most: int) -> Found | None:
        """Try the first `most` matches in turn, until `attempt` gives something."""
        tried: list[Match] = []
        found = None
        while self._heap and found is None and len(tried) < most:
            place, _, match = heapq.heappop(self._heap)
            if self._places.get(match) == place:
                del self._places[match]
                tried.append(match)
                found = attempt(match)
        for match in tried:
            self.update(match)
        return found
