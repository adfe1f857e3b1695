"""One pairing's progress: which of its sets are still to play, and how its bots have behaved."""

from collections import Counter
from dataclasses import dataclass, field

from referee.league.pairings import Pairing


@dataclass(eq=False)
class Match:
    """Sets are numbered from 1. Those below `fresh` are done, unless they are `in_play` or `put_back`."""

    pairing: Pairing
    round: int
    order: int
    last: int = 0
    done: int = 0
    fresh: int = 1
    put_back: set[int] = field(default_factory=set)
    in_play: set[int] = field(default_factory=set)
    seconds_a_set: float | None = None
    silences: Counter[str] = field(default_factory=Counter)
    """For each bot, how many sets in a row it has given no valid reply in."""
    forfeiting: set[str] = field(default_factory=set)
    wary: bool = False
    """After a silent set, sets are played one at a time."""

    @property
    def next_set(self) -> int:
        return min(self.put_back, default=self.fresh)

    @property
    def first_open(self) -> int:
        return min(self.in_play | self.put_back, default=self.fresh)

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
