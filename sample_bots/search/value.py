"""What the end of a hand is worth: about the chance of going on to win the game."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from protocol.messages import Decision
from protocol.rules import Rules
from protocol.scoring import score_side
from sample_bots.search.masks import Array

SWING = 50
"""A lead of this many points, times the root of the hands to come, multiplies the odds of winning by e."""

BAGS_A_HAND = 1.1

POINT = 5e-5
"""What a point adds by itself, so that a game that is as good as won or lost is still played well."""


class Margins(NamedTuple):
    """For the deciding seat's side, in each playout."""

    points: Array
    """Its lead over the other sides' mean, after the penalties that each can expect for its bags."""
    nil: Array
    bags: Array
    """The parts of that lead that come from this hand's nils, and from bags."""
    worth: Array


def worth(decision: Decision, bids: Array, blind: list[bool], tricks_won: Array) -> Array:
    """For the deciding seat, in each playout. The arrays are by seat and playout."""
    return _outlook(decision, _sheet(decision, bids, blind, tricks_won))[0]


def margins(decision: Decision, bids: Array, blind: list[bool], tricks_won: Array) -> Margins:
    def lead(scores: Array) -> Array:
        ours = _playing(decision).index(decision.seat % decision.rules.sides)
        result: Array = scores[ours] - np.delete(scores, ours, axis=0).mean(axis=0)
        return result

    def lead_without(**points: int) -> Array:
        changed = replace(decision, rules=replace(decision.rules, **points))
        return lead(_sheet(changed, bids, blind, tricks_won)[0])

    sheet = _sheet(decision, bids, blind, tricks_won)
    chance, standing = _outlook(decision, sheet)
    points = lead(standing)
    nil = lead(sheet[0]) - lead_without(nil=0, blind_nil=0)
    return Margins(points, nil, points - lead_without(bag_penalty=0), chance)


def _playing(decision: Decision) -> list[int]:
    side = decision.seat % decision.rules.sides
    return [other for other, out in enumerate(decision.forfeited) if other == side or not out]


def _sheet(decision: Decision, bids: Array, blind: list[bool], tricks_won: Array) -> Array:
    """The scores and the bags, each by playing side and playout."""
    return np.stack([_score(decision, side, bids, blind, tricks_won) for side in _playing(decision)], axis=1)


def _outlook(decision: Decision, sheet: Array) -> tuple[Array, Array]:
    """What each playout is worth, and the sides' scores less the penalties that they can expect."""
    rules, (scores, bags) = decision.rules, sheet
    ours = _playing(decision).index(decision.seat % rules.sides)
    over = game_ends(rules, scores, decision.hand_number)
    left = hands_left(rules, scores.max(axis=0), decision.hand_number)
    standing = scores - ~over * _bag_debt(rules, bags, left)
    leads = (standing - standing[ours]) / (SWING * np.sqrt(left) * ~over + np.float32(0.01))
    chance = 1 / np.exp(np.clip(leads, -30, 30)).sum(axis=0)
    return chance + POINT * (standing[ours] - standing.mean(axis=0)), standing


def game_ends(rules: Rules, scores: Array, hands_played: int) -> Array:
    """`protocol.scoring.ending`, for many score sheets at once."""
    top = scores.max(axis=0)
    over: Array = (top >= rules.target) & ((scores == top).sum(axis=0) == 1)
    if rules.floor is not None:
        over |= scores.min(axis=0) <= rules.floor
    return over | (hands_played >= rules.max_hands)


def hands_left(rules: Rules, top: Array, hands_played: int) -> Array:
    pace = 8.5 * rules.hand_size / rules.sides
    result: Array = np.clip((rules.target - top) / pace + 0.4, 1, max(1, rules.max_hands - hands_played))
    return result


def fears_bags(decision: Decision, side: int) -> bool:
    rules = decision.rules
    left = hands_left(rules, np.array(max(decision.scores)), decision.hand_number - 1)
    return (
        rules.bag_penalty > rules.bag_limit and decision.bags[side] + 2 * float(left) + 1 >= rules.bag_limit
    )


def _bag_debt(rules: Rules, bags: Array, left: Array) -> Array:
    """The penalties that a side can expect in the rest of the game."""
    excess = bags + BAGS_A_HAND * left - rules.bag_limit + 0.5
    first = 0.5 + 0.5 * np.tanh(excess / (1.6 * np.sqrt(left)))
    result: Array = rules.bag_penalty * (first + np.maximum(0, excess / rules.bag_limit - 0.3))
    return result


def _score(decision: Decision, side: int, bids: Array, blind: list[bool], tricks_won: Array) -> Array:
    """A side's score and bags after each playout. Each distinct outcome is scored once."""
    rules = decision.rules
    seats, base = rules.seats_of(side), rules.hand_size + 1
    keys = np.zeros(bids.shape[-1], dtype=np.intp)
    for seat in seats:
        keys = keys * base**2 + (bids[seat] * base + tricks_won[seat])
    example = np.full(keys.max() + 1, -1, dtype=np.int32)
    example[keys] = np.arange(len(keys))
    distinct = np.flatnonzero(example >= 0)
    outcomes = zip(bids[:, example[distinct]].T.tolist(), tricks_won[:, example[distinct]].T.tolist())
    scored = [score_side(rules, side, bid, blind, won, decision.bags[side]) for bid, won in outcomes]
    example[distinct] = np.arange(len(distinct))
    table = np.array(scored, dtype=np.float32).T
    table[0] += decision.scores[side]
    return table.take(example[keys], axis=1)
