"""What each seat is after in one trick of the playouts."""

from typing import NamedTuple

import numpy as np

from protocol.rules import Rules
from sample_bots.search.masks import TRUMP, Array, above, highest, length, union

SPARE_TO_SET = {2: 1, 3: 2, 4: 2}
"""By table size, the most unbid tricks with which a side that is home still plays to set another."""

WHIM = 2500
"""Of 65,536 tricks, how many another player tries to win when it should duck, or the reverse."""


class Seats(NamedTuple):
    """Each array is by position, from the leader. `voids` has a bit for each suit that a seat has shown out of."""

    hands: Array
    voids: Array
    won: Array
    bids: Array
    greedy: Array
    luck: Array
    seat: Array


class Aims(NamedTuple):
    """Flags by position. A seat that `covers` protects its partner's nil, and one that `attacks` tries to break one."""

    nil: Array
    covers: Array
    attacks: Array
    takes: Array
    any_nil: bool


def partners(by_position: Array) -> Array:
    return np.concatenate((by_position[2:], by_position[:2]))


def aims_of(seats: Seats, rules: Rules, left: int, searcher: int) -> Aims:
    nil = (seats.bids | seats.won) == 0
    counts = (seats.bids > 0) | rules.nil_tricks_count
    needed = (seats.bids - seats.won) * counts
    if rules.players == 4:
        needed += partners(needed)
    needed *= (needed > 0) & (needed <= left)
    all_needed = needed[: rules.sides].sum(axis=0, dtype=np.int16)

    trumps = seats.hands[:, TRUMP]
    others = union(trumps) ^ trumps
    sure = length(above(trumps, highest(others)))
    if rules.players == 4:
        sure += partners(sure)
    else:
        sure = np.maximum(sure, length(trumps) - length(others))
    sets = (all_needed > needed) & (all_needed >= left - SPARE_TO_SET[rules.players])
    takes = ((needed > sure) & counts) | sets | (seats.greedy > 0)
    takes ^= (seats.luck < WHIM - 32768) & (seats.seat != searcher)

    if not nil.any():
        return Aims(nil, nil, nil, takes, any_nil=False)
    covers = partners(nil) & ~nil if rules.players == 4 else np.zeros_like(nil)
    attacks = nil.any(axis=0) & ~(nil | covers)
    return Aims(nil, covers, attacks, takes & ~nil, any_nil=True)
