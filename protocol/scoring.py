"""What a hand is worth, when a game ends, and how the sides are placed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from protocol.rules import BLIND_NIL_DEFICIT, Rules

Reason = Literal["target", "floor", "max_hands", "forfeit"]


def score_side(
    rules: Rules, side: int, bids: Sequence[int], blind: Sequence[bool], tricks_won: Sequence[int], bags: int
) -> tuple[int, int]:
    """A side's points for one hand, and its bags afterwards. The sequences are by seat."""
    points = contract = tricks = overtricks = 0
    for seat in rules.seats_of(side):
        if bids[seat] == 0:
            value = rules.blind_nil if blind[seat] else rules.nil
            points += -value if tricks_won[seat] else value
        if bids[seat] or rules.nil_tricks_count:
            contract += bids[seat]
            tricks += tricks_won[seat]
        else:
            overtricks += tricks_won[seat]

    if tricks >= contract:
        points += 10 * contract
        overtricks += tricks - contract
    else:
        points -= 10 * contract

    penalties, bags = divmod(bags + overtricks, rules.bag_limit)
    return points + overtricks - penalties * rules.bag_penalty, bags


def may_bid_blind(rules: Rules, scores: Sequence[int], side: int) -> bool:
    return rules.blind_nil > 0 and max(scores) - scores[side] >= BLIND_NIL_DEFICIT


def ending(rules: Rules, scores: Sequence[int], hands_played: int) -> Reason | None:
    """Why the game ends after this hand, if it does. Pass only the scores of sides that are still playing."""
    top = max(scores)
    if top >= rules.target and scores.count(top) == 1:
        return "target"
    if rules.floor is not None and min(scores) <= rules.floor:
        return "floor"
    if hands_played >= rules.max_hands:
        return "max_hands"
    return None


def places(scores: Sequence[int], forfeits: Sequence[Sequence[int]] = ()) -> list[int]:
    """Each side's place from 1, where equal scores share one.

    `forfeits` groups the sides that left together, earliest first. Each lies below all that played on.
    """
    left_at = {side: moment for moment, sides in enumerate(forfeits) for side in sides}
    merits = [
        (left_at[side], 0) if side in left_at else (len(forfeits), score) for side, score in enumerate(scores)
    ]
    return [1 + sum(other > merit for other in merits) for merit in merits]
