"""How many sets go in one batch, and how many of them are played at once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from referee.league.batch import Batch, Entrant, Need, Outcome
from referee.league.pairings import Pairing

BATCH_SECONDS = 2.0
MAX_TABLES = 64
MAX_SETS = 1024
_BLOCK_BATCH_SECONDS = 60.0
_PLAY_PER_SEATING = 25
"""Where bots must be started for each batch, it should play this many times as long as starting them takes."""


class Capacity(Struct, frozen=True):
    """What the dispatcher can offer a batch now."""

    slots: int
    offers: Need
    reserved: Mapping[str, int]
    """The requests that may already be open at each URL."""


def tables_for(entrants: Sequence[Entrant], capacity: Capacity, league_size: int) -> int:
    """A hosted bot's seats make one table. A URL's `concurrency` is shared among the batches that may call it."""
    tables = MAX_TABLES
    batches_a_bot = min(capacity.slots, math.ceil(capacity.slots * len(entrants) / league_size))
    for entrant in entrants:
        if entrant.source.hosted:
            tables = min(tables, int(entrant.need <= capacity.offers))
        else:
            concurrency = entrant.info.concurrency
            free = concurrency - capacity.reserved.get(entrant.source.endpoint, 0)
            tables = min(tables, free, math.ceil(concurrency / batches_a_bot))
    return tables


def even_step(next_set: int, last_set: int, tables: int) -> int:
    """The most sets that keep a match within about a quarter of the others.

    Then early standings, or those of a bot that dies halfway, rest on all pairings alike.
    """
    return max(1 + next_set // 4, min(tables, math.ceil(last_set / 4)))


@dataclass
class Pace:
    """How long sets and seating have lately taken."""

    _seconds_a_set: dict[Pairing, float] = field(default_factory=dict)
    _latest: float | None = None
    _seating_seconds: float = 0

    def learn(self, pairing: Pairing, batch: Batch, outcome: Outcome) -> None:
        waves = math.ceil(len(batch.deals) / batch.tables)
        self._latest = self._seconds_a_set[pairing] = outcome.seconds / waves
        self._seating_seconds = (self._seating_seconds + outcome.seating_seconds) / 2

    def usual_size(self, pairing: Pairing, tables: int) -> int:
        seconds = self._seconds_a_set.get(pairing)
        return tables * (max(1, int(BATCH_SECONDS / seconds)) if seconds else 1)

    def size_to_repay_seating(self, pairing: Pairing) -> int:
        seconds = self._seconds_a_set.get(pairing, self._latest)
        worth = min(_PLAY_PER_SEATING * self._seating_seconds, _BLOCK_BATCH_SECONDS)
        return int(worth / seconds) if seconds else 1
