"""Choosing the bid with the best expected score under the house rules."""

from math import exp

from protocol.messages import Decision
from protocol.rules import Rules
from protocol.scoring import score_side
from sample_bots.heuristic.counting import Count
from sample_bots.heuristic.valuation import expected_tricks, nil_chance

SPREAD = {2: 0.9, 3: 0.65, 4: 0.65}
"""By table size, how far tricks are taken to stray from the estimate. It is less than the estimate's error
of about one trick, because a side that is short fights harder, and one that is over ducks."""

NIL_COST = 10
"""The points that a nil loses apart from its own value, mostly through what a partner spends on cover."""


def bid(decision: Decision) -> int:
    rules, count = decision.rules, Count(decision)
    tricks = expected_tricks(decision, count)
    points, best = max((_points(decision, bid, tricks), bid) for bid in range(1, rules.hand_size + 1))
    if _partner_bid(decision) == 0:
        return best
    nil_points = (2 * nil_chance(decision, count) - 1) * rules.nil - NIL_COST
    if nil_points > points and not _wins_with(decision, best):
        return 0
    return best


def blind(decision: Decision) -> bool:
    """About one blind nil in four is made with a partner, and hardly any alone. So it is a last chance."""
    rules = decision.rules
    if rules.players < 4 or _partner_bid(decision) == 0:
        return False
    usual = _usual_points(rules)
    leader = max(decision.scores)
    deficit = leader - decision.scores[decision.seat % rules.sides]
    ending = leader + usual >= rules.target or decision.hand_number == rules.max_hands
    return ending and 2 * usual < deficit < rules.blind_nil + usual


def bag_cost(decision: Decision, side: int) -> float:
    """The points that one more bag is likely to cost a side, net of the point that it scores."""
    rules = decision.rules
    hands_left = min(
        rules.max_hands - decision.hand_number + 1,
        max(1, (rules.target - max(decision.scores)) / _usual_points(rules)),
    )
    if decision.bags[side] + 2 * hands_left + 2 < rules.bag_limit:
        return -1
    return rules.bag_penalty / rules.bag_limit - 1


def _points(decision: Decision, bid: int, tricks: float) -> float:
    """What a bid adds to the side's score, on average, if the hand is worth this many tricks."""
    rules = decision.rules
    partner = _partner_bid(decision)
    # A failed contract loses the partner's bid too, even one that is yet to be made.
    at_stake = bid + (3 if partner is None and rules.players == 4 else partner or 0)
    bag = bag_cost(decision, decision.seat % rules.sides)
    total = points = 0.0
    for taken in range(-2, rules.hand_size + 1):
        likelihood = exp(-(((taken - tricks) / SPREAD[rules.players]) ** 2) / 2)
        total += likelihood
        points += likelihood * (10 * bid - bag * (taken - bid) if taken >= bid else 10 * (bid - 2 * at_stake))
    return points / total


def _wins_with(decision: Decision, bid: int) -> bool:
    """Whether the bidding ends here, and the game is ours if every bid is made."""
    rules = decision.rules
    if decision.bids.count(None) > 1:
        return False
    bids = [bid if other is None else other for other in decision.bids]
    scores = [
        score + score_side(rules, side, bids, decision.blind, bids, decision.bags[side])[0]
        for side, score in enumerate(decision.scores)
    ]
    ours = scores.pop(decision.seat % rules.sides)
    return ours > max(scores) and (ours >= rules.target or decision.hand_number == rules.max_hands)


def _partner_bid(decision: Decision) -> int | None:
    return decision.bids[(decision.seat + 2) % 4] if decision.rules.players == 4 else None


def _usual_points(rules: Rules) -> float:
    return 9 * rules.hand_size / rules.sides
