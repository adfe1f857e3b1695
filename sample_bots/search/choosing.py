"""The four decisions. Each tries all of its options in the same deals, so that luck cancels out."""

from itertools import pairwise
from statistics import mode
from typing import cast

import numpy as np

from protocol.cards import DECK, RANK, Card
from protocol.messages import Decision
from sample_bots.bot import keep_spades_aces_and_kings
from sample_bots.search import appraisal
from sample_bots.search.deals import likely_deals, likely_draws
from sample_bots.search.effort import Effort
from sample_bots.search.masks import Array, cards_of, hand_of
from sample_bots.search.playout import Playouts
from sample_bots.search.value import fears_bags, worth

VOTES = 15


def play(decision: Decision) -> Card:
    cards = distinct_plays(decision)
    if len(cards) == 1:
        return cards[0]
    effort = Effort(decision)
    columns = np.hstack([hand_of([card]) for card in cards])

    def trial(options: Array, count: int) -> Array:
        hands = np.tile(likely_deals(decision, count, effort.random), len(options))
        bids = _all_bids(decision, hands)
        first = columns[:, options].repeat(count, axis=1)
        won = _play_out(_playouts(decision, effort, hands, bids, count), effort, first)
        return worth(decision, bids, decision.blind, won).reshape(-1, count)

    best = effort.best(len(cards), trial) if effort.reaches_the_end else None
    return _play_by_rule(decision, effort) if best is None else cards[best]


def bid(decision: Decision) -> int:
    rules, effort = decision.rules, Effort(decision)
    usual = int(appraisal.usual_bid(hand_of(decision.cards), rules, may_bid_nil=False)[0])
    near = [usual + step for step in (0, -1, 1, -2, 2, *((-3, 3) if rules.players < 4 else ()))]
    choices = np.array([*(bid for bid in near if 0 < bid <= rules.hand_size), 0], dtype=np.int16)

    def trial(options: Array, count: int) -> Array:
        hands = np.tile(likely_deals(decision, count, effort.random), len(options))
        bids = _all_bids(decision, hands, choices[options].repeat(count))
        won = _play_out(_playouts(decision, effort, hands, bids, count), effort)
        return worth(decision, bids, decision.blind, won).reshape(-1, count)

    return int(choices[effort.best(len(choices), trial, weight=2) or 0])


def blind(decision: Decision) -> bool:
    effort = Effort(decision)
    if_blind = [was or seat == decision.seat for seat, was in enumerate(decision.blind)]

    def trial(options: Array, count: int) -> Array:
        deals = likely_deals(decision, count, effort.random)
        bids = np.hstack((_all_bids(decision, deals), _all_bids(decision, deals, np.zeros(count, np.int16))))
        won = _play_out(_playouts(decision, effort, np.tile(deals, 2), bids, count), effort)
        seeing = worth(decision, bids[:, :count], decision.blind, won[:, :count])
        return np.array([seeing, worth(decision, bids[:, count:], if_blind, won[:, count:])])

    return bool(effort.best(2, trial))


def draw(decision: Decision) -> bool:
    assert decision.offer is not None
    effort, offer = Effort(decision), hand_of([decision.offer])
    usual = keep_spades_aces_and_kings(decision)

    def trial(options: Array, count: int) -> Array:
        deals, following = likely_draws(decision, count, effort.random)
        hands = np.tile(deals, 2)
        kept = offer.repeat(count, axis=1)
        hands[decision.seat] |= np.hstack((kept, following) if usual else (following, kept))
        if any(decision.blind):
            bids = _all_bids(decision, hands)
            won = _play_out(_playouts(decision, effort, hands, bids, count), effort)
            return worth(decision, bids, decision.blind, won).reshape(-1, count)
        # The bids will follow from the cards, so the better card is simply the one that takes more tricks.
        if not effort.reaches_the_end:
            return appraisal.tricks(hands[decision.seat], 2).reshape(-1, count)
        bids = np.full((2, 2 * count), 7, dtype=np.int16)
        won = _play_out(_playouts(decision, effort, hands, bids, count, all_out=True), effort)
        return cast(Array, won[decision.seat].reshape(-1, count))

    return usual != bool(effort.best(2, trial))


def distinct_plays(decision: Decision) -> list[Card]:
    """The legal cards, lowest first, less those that only gone cards part from a lower one of ours."""
    legal = cast(list[Card], decision.legal)
    gone = {card for trick in decision.tricks for card in trick.cards}.union(decision.discards or ())
    live = [card for card in DECK if card not in gone]
    twins = {upper for lower, upper in pairwise(live) if lower[1] == upper[1] and lower in legal}
    return sorted((card for card in legal if card not in twins), key=RANK.__getitem__)


def _play_by_rule(decision: Decision, effort: Effort) -> Card:
    """The card that the playouts would most often play here."""
    hands = likely_deals(decision, VOTES, effort.random)
    playouts = _playouts(decision, effort, hands, _all_bids(decision, hands), VOTES)
    votes = next(playouts.tricks())[len(decision.trick.cards)]
    return mode(cards_of(vote)[0] for vote in votes.T)


def _all_bids(decision: Decision, hands: Array, ours: Array | None = None) -> Array:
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


def _playouts(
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
