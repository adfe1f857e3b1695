"""Tries some moves in the same deals, so that luck cancels out. Choosing and reviewing both build on this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from protocol.cards import Card
from protocol.messages import Decision
from sample_bots.search import appraisal
from sample_bots.search.deals import likely_deals, likely_draws
from sample_bots.search.effort import Effort
from sample_bots.search.masks import Array, hand_of
from sample_bots.search.playout import Playouts
from sample_bots.search.value import fears_bags


class Trial(NamedTuple):
    """`bids` and `won` are by seat and playout: all the deals of the first move, then those of the next."""

    deals: Array
    bids: Array
    won: Array


def try_cards(decision: Decision, effort: Effort, cards: Sequence[Card], count: int) -> Trial:
    deals = likely_deals(decision, count, effort.random)
    hands = np.tile(deals, len(cards))
    bids = all_bids(decision, hands)
    first = np.hstack([hand_of([card]) for card in cards]).repeat(count, axis=1)
    return Trial(deals, bids, _play_out(playouts_of(decision, effort, hands, bids, count), effort, first))


def try_bids(decision: Decision, effort: Effort, choices: Array, count: int) -> Trial:
    deals = likely_deals(decision, count, effort.random)
    hands = np.tile(deals, len(choices))
    bids = all_bids(decision, hands, choices.repeat(count))
    return Trial(deals, bids, _play_out(playouts_of(decision, effort, hands, bids, count), effort))


def try_blind(decision: Decision, effort: Effort, count: int) -> Trial:
    """First seeing the cards, then bidding nil blind."""
    deals = likely_deals(decision, count, effort.random)
    bids = np.hstack((all_bids(decision, deals), all_bids(decision, deals, np.zeros(count, np.int16))))
    return Trial(
        deals, bids, _play_out(playouts_of(decision, effort, np.tile(deals, 2), bids, count), effort)
    )


def if_blind(decision: Decision) -> list[bool]:
    return [was or seat == decision.seat for seat, was in enumerate(decision.blind)]


def drawn_hands(decision: Decision, effort: Effort, keeps: Sequence[bool], count: int) -> Array:
    """Both hands at the end of the draw, for each answer to the offer."""
    assert decision.offer is not None
    deals, following = likely_draws(decision, count, effort.random)
    hands = np.tile(deals, len(keeps))
    kept = hand_of([decision.offer]).repeat(count, axis=1)
    hands[decision.seat] |= np.hstack([kept if keep else following for keep in keeps])
    return hands


def try_hands(decision: Decision, effort: Effort, hands: Array, count: int) -> Trial:
    """Unless a seat has bid nil blind, both take all the tricks that they can, and the bids mean nothing."""
    all_out = not any(decision.blind)
    bids = np.full((2, hands.shape[-1]), 7, dtype=np.int16) if all_out else all_bids(decision, hands)
    playouts = playouts_of(decision, effort, hands, bids, count, all_out=all_out)
    return Trial(hands[..., :count], bids, _play_out(playouts, effort))


def all_bids(decision: Decision, hands: Array, ours: Array | None = None) -> Array:
    """By seat and playout. A seat that has yet to bid makes the usual bid on its cards."""
    rules = decision.rules
    bids = np.ones((rules.players, hands.shape[-1]), dtype=np.int16)
    waiting = []
    for seat, made in enumerate(decision.bids):
        if seat == decision.seat and ours is not None:
            bids[seat] = ours
        elif made is None and not decision.blind[seat]:
            waiting.append(seat)
        else:
            bids[seat] = made or 0
    for seat in waiting:
        bids[seat] = appraisal.usual_bid(hands[seat], rules, may_bid_nil=bids[seat - 2] != 0)
    return bids


def playouts_of(
    decision: Decision, effort: Effort, hands: Array, bids: Array, deals: int, *, all_out: bool = False
) -> Playouts:
    """A deal has the same luck each time that it is repeated."""
    rules = decision.rules
    luck = effort.random.integers(-(1 << 15), 1 << 15, (rules.players, deals), dtype=np.int16)
    greedy = [all_out or not fears_bags(decision, seat % rules.sides) for seat in range(rules.players)]
    return Playouts(decision, hands, bids, np.tile(luck, hands.shape[-1] // deals), greedy)


def _play_out(playouts: Playouts, effort: Effort, first: Array | None = None) -> Array:
    """The tricks won, by seat and playout."""
    for _ in playouts.tricks(first):
        effort.check_clock()
    return playouts.tricks_won()
