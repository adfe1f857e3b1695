"""The four decisions. Each tries all of its options in the same deals, so that luck cancels out."""

from itertools import pairwise
from statistics import mode
from typing import cast

import numpy as np

from protocol.cards import DECK, RANK, Card
from protocol.messages import Decision
from sample_bots.bot import keep_spades_aces_and_kings
from sample_bots.search import appraisal, trials
from sample_bots.search.deals import likely_deals
from sample_bots.search.effort import Effort
from sample_bots.search.masks import Array, cards_of, hand_of
from sample_bots.search.value import worth

VOTES = 15


def play(decision: Decision) -> Card:
    cards = distinct_plays(decision)
    if len(cards) == 1:
        return cards[0]
    effort = Effort(decision)

    def trial(options: Array, count: int) -> Array:
        _, bids, won = trials.try_cards(decision, effort, [cards[option] for option in options], count)
        return worth(decision, bids, decision.blind, won).reshape(-1, count)

    best = effort.best(len(cards), trial) if effort.reaches_the_end else None
    return _play_by_rule(decision, effort) if best is None else cards[best]


def bid(decision: Decision) -> int:
    rules, effort = decision.rules, Effort(decision)
    usual = int(appraisal.usual_bid(hand_of(decision.cards), rules, may_bid_nil=False)[0])
    near = [usual + step for step in (0, -1, 1, -2, 2, *((-3, 3) if rules.players < 4 else ()))]
    choices = np.array([*(bid for bid in near if 0 < bid <= rules.hand_size), 0], dtype=np.int16)

    def trial(options: Array, count: int) -> Array:
        _, bids, won = trials.try_bids(decision, effort, choices[options], count)
        return worth(decision, bids, decision.blind, won).reshape(-1, count)

    return int(choices[effort.best(len(choices), trial, weight=2) or 0])


def blind(decision: Decision) -> bool:
    effort = Effort(decision)
    if_blind = trials.if_blind(decision)

    def trial(options: Array, count: int) -> Array:
        _, bids, won = trials.try_blind(decision, effort, count)
        seeing = worth(decision, bids[:, :count], decision.blind, won[:, :count])
        return np.array([seeing, worth(decision, bids[:, count:], if_blind, won[:, count:])])

    return bool(effort.best(2, trial))


def draw(decision: Decision) -> bool:
    effort, usual = Effort(decision), keep_spades_aces_and_kings(decision)

    def trial(options: Array, count: int) -> Array:
        hands = trials.drawn_hands(decision, effort, (usual, not usual), count)
        if any(decision.blind):
            _, bids, won = trials.try_hands(decision, effort, hands, count)
            return worth(decision, bids, decision.blind, won).reshape(-1, count)
        # The bids will follow from the cards, so the better card is simply the one that takes more tricks.
        if not effort.reaches_the_end:
            return appraisal.tricks(hands[decision.seat], 2).reshape(-1, count)
        won = trials.try_hands(decision, effort, hands, count).won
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
    playouts = trials.playouts_of(decision, effort, hands, trials.all_bids(decision, hands), VOTES)
    votes = next(playouts.tricks())[len(decision.trick.cards)]
    return mode(cards_of(vote)[0] for vote in votes.T)
