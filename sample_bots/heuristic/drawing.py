"""The two-player draw: keep the offer if it is better than the average card that could come instead."""

from statistics import fmean

from protocol.cards import SPADES, Card
from protocol.messages import Decision
from sample_bots.heuristic.counting import Count

SPADE_VALUE = 0.75
HONOUR_DECAY = 0.6
LENGTH_VALUE = 0.03


def draw(decision: Decision) -> bool:
    offer, count = decision.offer, Count(decision)
    assert offer is not None
    instead = fmean(_worth(count, card) for suit in count.unseen.values() for card in suit if card != offer)
    if any(decision.blind):
        # Low cards make a nil, and low cards break one.
        return _height(count, offer) < fmean(
            _height(count, c) for suit in count.unseen.values() for c in suit
        )
    return _worth(count, offer) >= instead


def _worth(count: Count, card: Card) -> float:
    """About how many tricks a card adds. Our own higher cards and discards promote it."""
    honour = HONOUR_DECAY ** count.above(card)
    if card[1] == SPADES:
        return SPADE_VALUE + honour / 2
    return honour + LENGTH_VALUE * len(count.held[card[1]])


def _height(count: Count, card: Card) -> float:
    return count.below(card) / len(count.unseen[card[1]]) + (0.5 if card[1] == SPADES else 0)
