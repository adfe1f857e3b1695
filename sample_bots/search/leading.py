"""The lead in a playout: each suit gets a merit, and its top or bottom card is led.

A seat goes by its own hand, the cards that the others hold between them, and the voids that they have shown.
"""

from typing import NamedTuple

import numpy as np

from sample_bots.search.aims import Aims, Seats
from sample_bots.search.masks import (
    SUIT_BITS,
    SUIT_NUMBERS,
    TRUMP,
    Array,
    above,
    best_suit,
    either,
    highest,
    length,
    lowest,
    union,
)


class Merits(NamedTuple):
    """What each feature of a suit adds. The weights did best when this policy played against itself."""

    master: int = 100
    ruffed: int = -30
    second_best: int = -25
    sequence: int = 45
    held: int = -5
    unseen: int = -4
    trump: int = -95
    long_trumps: int = 20
    partner_ruffs: int = 110
    duck_master: int = -100
    duck_ruffed: int = 30
    duck_held: int = -3
    duck_lower: int = -15
    duck_trump: int = 0
    cover_master: int = 60
    cover_void: int = 100
    cover_trump: int = 30
    cover_higher: int = -12
    cover_held: int = 3
    attack_void: int = -80


MERITS = {
    2: Merits(master=65, ruffed=5, sequence=80, trump=-60, long_trumps=55, duck_ruffed=65, duck_held=-9),
    3: Merits(ruffed=5, second_best=-60, duck_ruffed=-5, duck_held=-9, duck_trump=35),
    4: Merits(second_best=10),
}

_IS_TRUMP = SUIT_NUMBERS == TRUMP
_NOISE_SHIFTS = 3 * SUIT_NUMBERS
_UNBROKEN, _EMPTY = -2000, -4000


def lead(seats: Seats, aims: Aims, spades_broken: Array) -> Array:
    hand, players = seats.hands[0], len(seats.hands)
    merit = MERITS[players]
    out = union(seats.hands[1:])
    top, bottom, top_out = highest(hand), lowest(hand), highest(out)
    held, unseen = length(hand), length(out)
    master = top > top_out
    second_best = ~master & (top > (out ^ top_out))
    sequence = second_best & ((hand ^ top) > (out ^ top_out))

    rivals = seats.voids[1::2] if players == 4 else seats.voids[1:]
    ruffed = ((union(rivals * (rivals < 1 << TRUMP)) & SUIT_BITS) != 0) | (unseen < min(2, players - 1))
    ruffed &= ~_IS_TRUMP & (out[TRUMP] != 0)
    cashes = master & ~ruffed
    high = cashes | sequence

    taking = _weigh(
        (cashes, merit.master),
        (ruffed, merit.ruffed),
        (second_best, merit.second_best),
        (sequence, merit.sequence),
        (held * (hand[TRUMP] != 0), merit.held),
        (unseen, merit.unseen),
    )
    long_trumps = held[TRUMP] * (players - 1) > unseen[TRUMP]
    taking[TRUMP] += _weigh((long_trumps, merit.long_trumps)) + merit.trump
    ducking = _weigh(
        (bottom > top_out, merit.duck_master),
        (ruffed & ~aims.attacks[0], merit.duck_ruffed),
        (held, merit.duck_held),
        (length(out & (bottom - 1)), merit.duck_lower),
    )
    ducking[TRUMP] += merit.duck_trump

    if players == 4:
        partner_void = (seats.voids[2] & SUIT_BITS) != 0
        taking += _weigh((partner_void & ~ruffed & (seats.voids[2] < 1 << TRUMP), merit.partner_ruffs))
        if aims.any_nil:
            covering = _weigh(
                (master, merit.cover_master),
                (partner_void, merit.cover_void),
                (_IS_TRUMP, merit.cover_trump),
                (length(above(out, top)), merit.cover_higher),
                (held, merit.cover_held),
            )
            taking = either(aims.covers[0], covering, taking)
            high = (high & ~aims.covers[0]) | (aims.covers[0] & ~partner_void)
    if aims.any_nil:
        nil_void = (union(seats.voids[1:] * aims.nil[1:]) & SUIT_BITS) != 0
        ducking += _weigh((nil_void & aims.attacks[0], merit.attack_void))

    takes = (aims.takes[0] | aims.covers[0]) & ~aims.attacks[0]
    merits = either(takes, taking, ducking) + (seats.luck[0] >> _NOISE_SHIFTS & 15)
    merits[TRUMP] += _weigh((~spades_broken, _UNBROKEN))
    merits += _weigh((hand == 0, _EMPTY))
    card: Array = either(high & takes, top, bottom) * (best_suit(merits) == SUIT_NUMBERS)
    return card


def _weigh(*terms: tuple[Array, int]) -> Array:
    total: Array = terms[0][0] * np.int16(terms[0][1])
    for feature, weight in terms[1:]:
        total += feature * np.int16(weight)
    return total
