"""Deals the hidden cards in ways that fit the play and the bids."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.random import Generator

from protocol.cards import DECK, Card, deck_for
from protocol.messages import Decision
from sample_bots.search import appraisal
from sample_bots.search.clues import IMPOSSIBLE, KEPT_IN_THE_DRAW, card_odds
from sample_bots.search.masks import Array, hand_of

TRIES = 2
"""How many deals are tried for each one that is wanted."""

BID_SPREAD = 0.65
"""How far a bid strays from the appraisal of its hand, with four players."""

UNDERBID = 0.45
"""By how much players bid below their tricks, until the score sheet says otherwise."""


def likely_deals(decision: Decision, count: int, random: Generator) -> Array:
    """The unplayed cards by seat, suit and deal. This seat's are dealt too if it has yet to see them."""
    rules = decision.rules
    played = _played(decision)
    rooms = [rules.hand_size - len(cards) for cards in played]
    rooms[decision.seat] -= len(decision.cards)
    hidden = _hidden(decision)
    odds = card_odds(decision)
    if rules.players == 2:
        odds = np.vstack((odds, np.ones_like(odds[0])))
        rooms.append(len(hidden) - sum(rooms))
    hands, weights = _deal(hidden, rooms, odds, TRIES * count, random)
    for seat, bid in enumerate(decision.bids):
        if bid is not None and seat != decision.seat and not decision.blind[seat]:
            weights *= _fits_bid(decision, seat, bid, hands[seat] | hand_of(played[seat]))
    hands[decision.seat] |= hand_of(decision.cards)
    return _resample(hands[: rules.players], weights, count, random)


def likely_draws(decision: Decision, count: int, random: Generator) -> tuple[Array, Array]:
    """Both hands at the end of the draw, less this turn's card, and the card under the offer."""
    hidden, size = _hidden(decision), decision.rules.hand_size
    rooms = [size, size, 1]
    rooms[decision.seat] -= len(decision.cards) + 1
    rooms.append(len(hidden) - sum(rooms))
    # The next card is any card alike, so its odds keep step with those of the other places together.
    following = (KEPT_IN_THE_DRAW + 1) / 2
    odds = np.array([KEPT_IN_THE_DRAW, KEPT_IN_THE_DRAW, following, np.ones_like(following)])
    hands = _resample(*_deal(hidden, rooms, odds, count, random), count, random)
    hands[decision.seat] |= hand_of(decision.cards)
    return hands[:2], hands[2]


def _played(decision: Decision) -> list[list[Card]]:
    played: list[list[Card]] = [[] for _ in decision.bids]
    for trick in (*decision.tricks, decision.trick):
        for position, card in enumerate(trick.cards):
            played[(trick.leader + position) % len(played)].append(card)
    return played


def _hidden(decision: Decision) -> list[int]:
    """As places in the deck."""
    seen = {*decision.cards, *(decision.discards or ()), decision.offer}
    seen.update(*_played(decision))
    unseen = set(deck_for(decision.rules.players)) - seen
    return [place for place, card in enumerate(DECK) if card in unseen]


def _deal(
    hidden: list[int], rooms: Sequence[int], odds: Array, count: int, random: Generator
) -> tuple[Array, Array]:
    """Give each card to a hand, by its odds and the room left there. The weights undo the bias of the order."""
    open_hands = [index for index, room in enumerate(rooms) if room > 0]
    odds = odds[open_hands].astype(np.float32)
    possible = odds > 100 * IMPOSSIBLE
    choosiness = odds.min(axis=0) / odds.max(axis=0) + possible.sum(axis=0)
    odds /= odds.mean(axis=0)
    room = np.array(rooms, dtype=np.float32)[open_hands, None].repeat(count, axis=1)
    dealt = np.zeros((len(open_hands), 4, count), dtype=np.int16)
    weights = np.ones(count)
    rolls = random.random((len(hidden), count), dtype=np.float32)
    for place, roll in zip(sorted(hidden, key=choosiness.tolist().__getitem__), rolls):
        bounds = room * odds[:, place, None]
        for index in range(1, len(bounds)):
            bounds[index] += bounds[index - 1]
        weights *= bounds[-1]
        gets = bounds > roll * np.float32(0.999999) * bounds[-1]
        gets[1:] = gets[1:] ^ gets[:-1]
        room -= gets
        dealt[:, place // 13] |= gets * np.int16(1 << place % 13)
    hands = np.zeros((len(rooms), 4, count), dtype=np.int16)
    hands[open_hands] = dealt
    return hands, weights


def _resample(hands: Array, weights: Array, count: int, random: Generator) -> Array:
    bounds = np.cumsum(weights)
    marks = (np.arange(count) + random.random()) * (bounds[-1] / count)
    result: Array = hands.take(np.searchsorted(bounds, marks), axis=-1, mode="clip")
    return result


def _fits_bid(decision: Decision, seat: int, bid: int, hand: Array) -> Array:
    """Never zero, because a bid may make no sense."""
    underbid, doubt = _habits(decision, seat)
    if bid == 0:
        misfit = np.maximum(0, appraisal.danger(hand) - 0.7 * appraisal.NIL_DANGER) / 0.5
    else:
        players = decision.rules.players
        spread = BID_SPREAD * (1 if players == 4 else 1.4)
        misfit = (appraisal.tricks(hand, players) - bid - underbid) / spread
    result: Array = np.exp(-0.5 * np.minimum(misfit / doubt, 6) ** 2) + 0.002 * doubt**4
    return result


def _habits(decision: Decision, seat: int) -> tuple[float, float]:
    """How far a side has underbid in this game, and a doubt that grows from 1 as its bids miss its tricks."""
    rules = decision.rules
    errors = [
        past.tricks_won[other] - past.bids[other]
        for past in decision.history
        for other in rules.seats_of(seat % rules.sides)
        if not past.blind[other]
    ]
    usual = 1.5 if rules.players == 4 else 2.0
    spread = fmean([*(error**2 for error in errors), *[usual] * 4])
    return fmean([*errors, *[UNDERBID] * 8]), max(1, min(4, spread / (1.2 * usual)))
