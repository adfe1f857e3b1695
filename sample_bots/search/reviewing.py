"""What each of some moves is worth beside the first, from what the seat knew."""

from math import ceil
from typing import cast

import numpy as np
from msgspec.structs import replace
from numpy.random import default_rng

from protocol.cards import RANK, Card
from protocol.messages import Decision, Move, Question
from protocol.review import MoveValue, ReviewRequest
from sample_bots.search import trials
from sample_bots.search.choosing import distinct_plays
from sample_bots.search.effort import Effort
from sample_bots.search.masks import Array
from sample_bots.search.value import POINT, margins

MOST_PLAYOUTS = 12_000
"""At once. More would not fit the processor's cache."""

POINTS_A_TRICK = 20
"""Before the bidding, a trick is ten points more for one side and ten fewer for the other."""

_NO_DEADLINE_MS = 10**9


def review(question: Question, request: ReviewRequest) -> list[MoveValue]:
    decision, samples = replace(request.decision, deadline_ms=_NO_DEADLINE_MS), request.samples
    moves = _lowest_equals(decision, request.moves) if question == "play" else request.moves
    distinct = list(dict.fromkeys(moves))
    if len(distinct) == 1:
        return [MoveValue(0, 0) for _ in moves]
    effort = Effort(decision)
    effort.random = default_rng(request.seed)
    rounds = ceil(samples * len(distinct) / MOST_PLAYOUTS)
    tried = [_try(question, decision, effort, distinct, ceil(samples / rounds)) for _ in range(rounds)]
    deals, outcomes = (np.concatenate(parts, axis=-1) for parts in zip(*tried))
    gains = (outcomes - outcomes[:, :1]).astype(np.float64)
    points, nil, bags, chance = gains.mean(axis=-1)
    rows = np.array([points, _standard_errors(gains[0], deals), nil, bags, chance.clip(-1, 1)]).T
    return [MoveValue(*rows[distinct.index(move)].round(6).tolist()) for move in moves]


def _lowest_equals(decision: Decision, cards: list[Move]) -> list[Move]:
    """Cards with only gone cards between them are one move, which the playouts must not tell apart."""
    distinct = distinct_plays(decision)
    return [
        [lower for lower in distinct if lower[1] == card[1] and RANK[lower] <= RANK[card]][-1]
        for card in cast(list[Card], cards)
    ]


def _try(
    question: Question, decision: Decision, effort: Effort, moves: list[Move], count: int
) -> tuple[Array, Array]:
    """New deals, and the `Margins` by move and deal."""
    if question == "blind":
        deals, bids, won = trials.try_blind(decision, effort, count)
        seeing = margins(decision, bids[:, :count], decision.blind, won[:, :count])
        blind = margins(decision, bids[:, count:], trials.if_blind(decision), won[:, count:])
        return deals, np.stack([blind if move else seeing for move in moves], axis=1)
    if question == "play":
        deals, bids, won = trials.try_cards(decision, effort, cast(list[Card], moves), count)
    elif question == "bid":
        deals, bids, won = trials.try_bids(decision, effort, np.array(moves, dtype=np.int16), count)
    else:
        hands = trials.drawn_hands(decision, effort, cast(list[bool], moves), count)
        deals, bids, won = trials.try_hands(decision, effort, hands, count)
        if not any(decision.blind):
            points = POINTS_A_TRICK * won[decision.seat].reshape(-1, count)
            return deals, np.array([points, 0 * points, 0 * points, POINT * points])
    return deals, np.array(margins(decision, bids, decision.blind, won)).reshape(-1, len(moves), count)


def _standard_errors(gains: Array, deals: Array) -> Array:
    """Of each move's mean. A likely deal is dealt several times in a row, and such copies count as one."""
    deviations = gains - gains.mean(axis=1, keepdims=True)
    changes = (deals[..., 1:] != deals[..., :-1]).any(axis=(0, 1))
    by_deal = np.add.reduceat(deviations, np.flatnonzero(np.r_[True, changes]), axis=1)
    squares = np.maximum((by_deal**2).sum(axis=1), (deviations**2).sum(axis=1))
    result: Array = np.sqrt(squares) / gains.shape[1]
    return result
