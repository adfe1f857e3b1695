"""The rules of thumb by which every seat plays in a playout.

A seat looks only at its own hand, the cards that are still out, and the voids that others have shown.
"""

import numpy as np

from sample_bots.search.aims import Aims, Seats
from sample_bots.search.appraisal import SIDE_DANGER
from sample_bots.search.masks import (
    HOLDINGS,
    LENGTH,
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

_IS_TRUMP = SUIT_NUMBERS == TRUMP
_NEVER = np.int16(-4000)


def _discard_merits() -> Array:
    """By holding, for a seat that takes tricks and then for one that ducks them."""
    top, bottom = (LENGTH[np.maximum(1, card) - 1] for card in (highest(HOLDINGS), lowest(HOLDINGS)))
    guards = (top >= 10) & (13 - top >= LENGTH)
    keeping = 500 - 3 * bottom - 8 * LENGTH - 60 * guards - 40 * np.maximum(0, bottom - 9)
    shedding = 100 + 100 * SIDE_DANGER + 4 * top
    return np.concatenate([np.where(LENGTH, merits, 0) for merits in (keeping, shedding)]).astype(np.int16)


_DISCARD_MERITS = _discard_merits()


class Trick:
    """One trick of every playout. `best` is the highest card of the suit led, and `ruff` the highest trump."""

    def __init__(self, seats: Seats, aims: Aims, lead: Array) -> None:
        self.seats, self.aims = seats, aims
        self.led = lead != 0
        self.led_bit = union(self.led * SUIT_BITS)
        self.holdings = np.bitwise_or.reduce(seats.hands * self.led, axis=1)
        self.best = union(lead)
        self.ruff = np.zeros_like(self.best)
        self.winner = np.zeros_like(self.best)
        self.out = union(self.holdings) ^ self.best
        self.nil_wins = aims.nil[0]
        seats.hands[0] ^= lead

    def add(self, position: int, card: Array) -> None:
        self.seats.hands[position] ^= card
        followed = union(card * self.led)
        shown_out = followed == 0
        ruff = card[TRUMP] * shown_out
        wins = (ruff > self.ruff) | ((followed > self.best) & (self.ruff == 0))
        self.winner = np.maximum(self.winner, wins * np.int16(position))
        self.nil_wins = (self.nil_wins & ~wins) | (wins & self.aims.nil[position])
        self.best = np.maximum(self.best, followed)
        self.ruff = np.maximum(self.ruff, ruff)
        self.out ^= followed
        self.seats.voids[position] |= self.led_bit * shown_out


def lead(seats: Seats, aims: Aims, spades_broken: Array) -> Array:
    hand, players = seats.hands[0], len(seats.hands)
    out = union(seats.hands[1:])
    top, bottom, top_out = highest(hand), lowest(hand), highest(out)
    held, unseen = length(hand), length(out)
    master = top > top_out
    second_best = ~master & (top > (out ^ top_out))
    sequence = second_best & ((hand ^ top) > (out ^ top_out))

    rivals = seats.voids[1::2] if players == 4 else seats.voids[1:]
    ruffed = ((union(rivals * (rivals < 1 << TRUMP)) & SUIT_BITS) != 0) | (unseen < 2)
    ruffed &= ~_IS_TRUMP & (out[TRUMP] != 0)
    long_trumps = held[TRUMP] * (players - 1) > unseen[TRUMP]

    taking = _weigh((master & ~ruffed, 100), (ruffed, -30), (second_best, -25), (sequence, 45))
    taking -= held * (hand[TRUMP] != 0) * 5
    taking[TRUMP] = _weigh((master[TRUMP] & long_trumps, 90), (long_trumps, 20)) - 60
    high = (master & ~ruffed) | sequence
    if players == 4:
        partner_void = (seats.voids[2] & SUIT_BITS) != 0
        taking += _weigh((partner_void & ~ruffed & (seats.voids[2] < 1 << TRUMP), 60))
        covering = _weigh((master, 60), (partner_void, 100), (_IS_TRUMP, -30)) - 12 * length(above(out, top))
        taking = either(aims.covers[0], covering + 3 * held, taking)
        high = (high & ~aims.covers[0]) | (aims.covers[0] & ~partner_void)

    ducking = _weigh((bottom > top_out, -100), (ruffed & ~aims.attacks[0], 30)) - 3 * held
    ducking -= 15 * length(out & (bottom - 1))
    nil_voids = union(seats.voids[1:] * aims.nil[1:])
    ducking += _weigh((((nil_voids & SUIT_BITS) != 0) & aims.attacks[0], -80))

    takes = aims.takes[0] & ~aims.attacks[0]
    merits = either(takes, taking, ducking) + (seats.luck[0] >> 3 * SUIT_NUMBERS & 15)
    merits[TRUMP] += ~spades_broken * np.int16(-2000)
    merits += (hand == 0) * _NEVER
    card: Array = either(high & takes, top, bottom) * (best_suit(merits) == SUIT_NUMBERS)
    return card


def follow(trick: Trick, position: int) -> Array:
    seats, aims = trick.seats, trick.aims
    hand, players = seats.hands[position], len(seats.hands)
    holding, last = trick.holdings[position], position == players - 1
    unruffed = trick.ruff == 0
    winners = above(holding, trick.best) * unruffed
    cheapest = lowest(winners)
    takes = aims.takes[position] & ~(aims.attacks[position] & trick.nil_wins)

    if last:
        winner = cheapest
    else:
        top_out = highest(trick.out ^ holding)
        nil_behind = (aims.nil[position + 1 :] & ((seats.voids[position + 1 :] & trick.led_bit) == 0)).any(0)
        takes &= ~(aims.attacks[position] & nil_behind & unruffed & (trick.best < 1 << 8))
        winner = lowest(above(winners, top_out))
        if players == 3:
            winner = either(winner == 0, cheapest, winner)
        elif position == 2:
            winner = either(winner == 0, highest(winners), winner)
        else:
            winner = either(aims.covers[position], highest(winners), winner)
        winner = either((seats.voids[position + 1] & trick.led_bit) != 0, cheapest, winner)

    contests = takes
    if players == 4 and position >= 2:
        partner_stands = (trick.winner == position - 2) & ~trick.nil_wins
        if not last:
            partner_stands &= ~unruffed | (trick.best > top_out >> 1)
        contests = takes & ~partner_stands
    winner *= contests

    loser = highest(holding ^ winners)
    if last:
        loser = either(loser == 0, highest(holding), loser)
    followed = either(takes, winner, loser)
    followed = np.maximum(followed, lowest(holding))
    card: Array = followed * trick.led
    void = holding == 0
    if void.any():
        card |= _ruff_or_discard(hand, trick.ruff, takes, contests) * void
    return card


def _ruff_or_discard(hand: Array, ruff: Array, takes: Array, contests: Array) -> Array:
    trumps, ducks = hand[TRUMP], ~takes
    over = above(trumps, ruff)
    trump = lowest(over) * contests | highest(trumps ^ over) * ducks
    merits = _DISCARD_MERITS.take(hand[:TRUMP] + ducks * np.int16(len(HOLDINGS)), mode="wrap")
    suit = np.maximum(best_suit(merits), ((trump != 0) | (union(hand[:TRUMP]) == 0)) * np.int16(TRUMP))
    chosen = suit == SUIT_NUMBERS
    holding = union(hand * chosen)
    card: Array = either(trump != 0, trump, either(takes, lowest(holding), highest(holding))) * chosen
    return card


def _weigh(*terms: tuple[Array, int]) -> Array:
    total: Array = terms[0][0] * np.int16(terms[0][1])
    for flag, weight in terms[1:]:
        total += flag * np.int16(weight)
    return total
