"""One trick of the playouts, and the rules of thumb by which a seat follows, ruffs or discards."""

import numpy as np

from protocol.cards import RANKS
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
    lowest,
    union,
)


def _discard_merits() -> Array:
    """By holding, for a seat that takes tricks and then for one that ducks them."""
    top, bottom = (LENGTH[np.maximum(1, card) - 1] for card in (highest(HOLDINGS), lowest(HOLDINGS)))
    guards = (top >= 10) & (13 - top >= LENGTH)
    keeping = 1000 - 5 * bottom - 8 * LENGTH - 60 * guards - 40 * np.maximum(0, bottom - 9)
    shedding = 500 + 100 * SIDE_DANGER - 12 * LENGTH
    return np.concatenate([np.where(LENGTH, merits, 0) for merits in (keeping, shedding)]).astype(np.int16)


_DISCARD_MERITS = _discard_merits()
_TEN = 1 << RANKS.index("T")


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
        if self.aims.any_nil:
            self.nil_wins = (self.nil_wins & ~wins) | (wins & self.aims.nil[position])
        self.best = np.maximum(self.best, followed)
        self.ruff = np.maximum(self.ruff, ruff)
        self.out ^= followed
        self.seats.voids[position] |= self.led_bit * shown_out


def follow(trick: Trick, position: int) -> Array:
    seats = trick.seats
    players, holding = len(seats.hands), trick.holdings[position]
    last, void, unruffed = position == players - 1, holding == 0, trick.ruff == 0
    winners = above(holding, trick.best) * unruffed
    takes = contests = _takes(trick, position, unruffed)
    loser = highest(holding ^ winners)
    if last:
        winner = lowest(winners)
        loser = either(loser == 0, highest(holding), loser)
        if players == 4:
            contests = takes & ((trick.winner != 1) | trick.nil_wins)
    else:
        top_out = highest(trick.out ^ holding)
        winner = _winner_with_seats_behind(trick, position, winners, top_out)
        if players == 4 and position == 2:
            contests = takes & (
                (trick.winner != 0) | trick.nil_wins | (unruffed & (trick.best <= top_out >> 1))
            )
        elif players == 4:
            # A low lead is left to the partner, and not ruffed.
            contests = takes & (~void | (trick.best > top_out >> 2) | trick.aims.covers[position])

    card: Array = np.maximum(either(takes, winner * contests, loser), lowest(holding)) * trick.led
    if void.any():
        card |= _ruff_or_discard(seats.hands[position], trick.ruff, takes, contests) * void
    return card


def _takes(trick: Trick, position: int, unruffed: Array) -> Array:
    """While a nil could win this trick, its partner tries to take it, and its opponents duck."""
    aims = trick.aims
    takes: Array = aims.takes[position]
    if aims.any_nil:
        may_follow = (trick.seats.voids[position + 1 :] & trick.led_bit) == 0
        nil_behind = (aims.nil[position + 1 :] & may_follow).any(axis=0)
        exposed = nil_behind & unruffed & (trick.best < _TEN)
        takes = takes & ~(aims.attacks[position] & (trick.nil_wins | exposed))
        takes |= aims.covers[position] & (trick.nil_wins | nil_behind)
    return takes


def _winner_with_seats_behind(trick: Trick, position: int, winners: Array, top_out: Array) -> Array:
    """The cheapest master. Without one, second hand plays low and third hand high."""
    winner = lowest(above(winners, top_out))
    if len(trick.holdings) == 3:
        winner = either(winner == 0, lowest(winners), winner)
    elif position == 2:
        winner = either(winner == 0, highest(winners), winner)
    elif trick.aims.any_nil:
        winner = either(trick.aims.covers[position], highest(winners), winner)
    return either((trick.seats.voids[position + 1] & trick.led_bit) != 0, lowest(winners), winner)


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
