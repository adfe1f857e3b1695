"""What a hand is worth before the play: the tricks that it should take, and its chance of making nil.

The weights are regressions on hands that this bot played against itself.
"""

from math import exp
from typing import NamedTuple

from protocol.cards import SPADES
from protocol.messages import Decision
from sample_bots.heuristic.counting import Count

SIDE_SUITS = "CDH"


class Strengths(NamedTuple):
    """Counts in a hand, or the tricks that one of each is worth. An ace is a suit's best live card."""

    base: float
    spades: float
    long_spades: float
    sure_spades: float
    spade_honours: float
    aces: float
    kings: float
    queens: float
    honours_in_long_suits: float
    ruffs: float
    bid_by_others: float


class Dangers(NamedTuple):
    """Counts in a hand, or what one of each adds to the log-odds of making nil."""

    base: float
    exposed_side_cards: float
    exposed_spades: float
    long_spades: float
    short_suits: float
    bid_by_partner: float
    bid_by_opponents: float


TRICKS = {
    2: Strengths(0.8, 0.38, -0.29, 0.23, 0.6, 0.83, 0.52, 0.37, -0.16, 0.51, -0.29),
    3: Strengths(0.2, 0.24, 0.43, 0.22, 0.64, 1.08, 0.94, 0.71, -0.09, 0.39, -0.08),
    4: Strengths(-0.11, 0.23, 0.27, 0.23, 0.51, 1.1, 0.78, 0.39, -0.11, 0.45, -0.0),
}
NIL_WITH_PARTNER = Dangers(2.81, -2.35, -1.5, -0.74, 0, 0.16, -0.03)
NIL_ALONE = Dangers(-0.38, -5.38, -3.35, -0.44, 0.61, 0, 0)
"""Fitted with three players. With no partner to cover it, a nil is hardly ever worth bidding."""


def expected_tricks(decision: Decision, count: Count) -> float:
    return _weigh(strengths(decision, count), TRICKS[count.players])


def nil_chance(decision: Decision, count: Count) -> float:
    if count.sure_spades():
        return 0
    weights = NIL_WITH_PARTNER if count.players == 4 else NIL_ALONE
    return 1 / (1 + exp(-_weigh(dangers(decision, count), weights)))


def strengths(decision: Decision, count: Count) -> Strengths:
    spades = len(count.held[SPADES])
    usual_length = 4 if count.players == 3 else 3
    honours = [0, 0, 0]
    in_long_suits = shortness = 0
    for suit in SIDE_SUITS:
        length = len(count.held[suit])
        shortness += max(0, usual_length - length)
        for place in _guarded_places(count, suit, 3):
            honours[place] += 1
            in_long_suits += max(0, length - usual_length)
    return Strengths(
        1,
        spades,
        max(0, spades - usual_length),
        count.sure_spades(),
        len(_guarded_places(count, SPADES, 4)),
        honours[0],
        honours[1],
        honours[2],
        in_long_suits,
        min(shortness, spades),
        sum(_bid_over_share(decision, seat) for seat in range(count.players)),
    )


def dangers(decision: Decision, count: Count) -> Dangers:
    ours = decision.rules.seats_of(decision.seat % decision.rules.sides)
    return Dangers(
        1,
        sum(exposure(count, suit) for suit in SIDE_SUITS),
        exposure(count, SPADES),
        max(0, len(count.held[SPADES]) - 2),
        sum(max(0, 2 - len(count.held[suit])) for suit in SIDE_SUITS),
        sum(_bid_over_share(decision, seat) for seat in ours),
        sum(_bid_over_share(decision, seat) for seat in range(count.players) if seat not in ours),
    )


def exposure(count: Count, suit: str) -> float:
    """About how many cards of a suit others can play under, once our lower ones have been spent."""
    unseen = len(count.unseen[suit])
    if not unseen:
        return 0
    # Side suits soon run out and are ruffed, but every spade has to be played to some trick.
    fading = 1 if suit == SPADES else 0.6
    return sum(
        fading**spent * (max(0, count.below(card) - spent) / unseen) ** 2
        for spent, card in enumerate(count.held[suit])
    )


def _guarded_places(count: Count, suit: str, top: int) -> list[int]:
    """Which of a suit's top live cards we hold, 0 for the best, with enough others to outwait those above."""
    held = count.held[suit]
    places = (mine + count.above(card) for mine, card in enumerate(reversed(held)))
    return [place for place in places if place < min(top, len(held))]


def _bid_over_share(decision: Decision, seat: int) -> float:
    """What a seat's bid says of its cards. A blind bid says nothing."""
    bid = decision.bids[seat]
    if bid is None or decision.blind[seat]:
        return 0
    return bid - decision.rules.hand_size / decision.rules.players


def _weigh(counts: tuple[float, ...], weights: tuple[float, ...]) -> float:
    return sum(count * weight for count, weight in zip(counts, weights))
