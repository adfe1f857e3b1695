"""Cards as bits. A holding in one suit is a 13-bit mask with the two lowest, and a hand is four of them.

The last axis of an array always runs over the playouts, so that one operation serves them all.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protocol.cards import RANK, RANKS, SPADES, SUITS, Card

Array = NDArray[Any]

TRUMP = SUITS.index(SPADES)
SUIT_NUMBERS = np.arange(len(SUITS), dtype=np.int16)[:, None]
SUIT_BITS = 1 << SUIT_NUMBERS

HOLDINGS = np.arange(1 << len(RANKS), dtype=np.int16)
HOLDS = HOLDINGS >> np.arange(len(RANKS), dtype=np.int16)[:, None] & 1
"""By rank and holding, 1 if the card is there."""

LENGTH = HOLDS.sum(axis=0, dtype=np.int16)


def hand_of(cards: Iterable[Card]) -> Array:
    """One hand, as a column."""
    suits = [0] * len(SUITS)
    for card in cards:
        suits[SUITS.index(card[1])] |= 1 << RANK[card]
    return np.array(suits, dtype=np.int16)[:, None]


def cards_of(hand: Array) -> list[Card]:
    """The reverse of `hand_of`."""
    holdings = zip(SUITS, hand.ravel().tolist())
    return [
        rank + suit for suit, held in holdings if held for bit, rank in enumerate(RANKS) if held >> bit & 1
    ]


def length(holdings: Array) -> Array:
    result: Array = LENGTH.take(holdings, mode="wrap")
    return result


def lowest(holdings: Array) -> Array:
    return holdings & -holdings


def highest(holdings: Array) -> Array:
    """A float without its fraction bits is the power of two below it. This is quicker than a look-up."""
    floats = holdings.astype(np.float32)
    bits = floats.view(np.int32)
    bits &= 0x7F800000
    return floats.astype(np.int16)


def above(holdings: Array, card: Array) -> Array:
    """The cards that outrank one that is not among them. All outrank no card."""
    result: Array = holdings & -(card | (card == 0))
    return result


def either(condition: Array, chosen: Array, otherwise: Array) -> Array:
    """`np.where` without its branches, which are slow when they cannot be predicted."""
    result: Array = otherwise + (chosen - otherwise) * condition
    return result


def union(masks: Array) -> Array:
    """Over the first axis."""
    result: Array = np.bitwise_or.reduce(masks, axis=0)
    return result


def best_suit(merits: Array) -> Array:
    """The number of the suit with the greatest merit, which must lie within 8,000 of zero."""
    result: Array = (merits * 4 + SUIT_NUMBERS[: len(merits)]).max(axis=0) & 3
    return result
