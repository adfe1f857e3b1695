"""Deciding what this trick is for: a nil, a contract, setting an opponent, or staying clear of bags."""

from typing import cast

from protocol.cards import Card
from protocol.messages import Decision
from sample_bots.heuristic import nil, tactics
from sample_bots.heuristic.bidding import bag_cost
from sample_bots.heuristic.counting import Count

SPARE_TO_SET = {2: 1, 3: 0, 4: 1}
"""By table size, the most unbid tricks with which it still pays to fight for every one."""


def play(decision: Decision) -> Card:
    rules, count = decision.rules, Count(decision)
    legal = cast(list[Card], decision.legal)
    side = decision.seat % rules.sides
    partner = (decision.seat + 2) % 4 if rules.players == 4 else None
    nils = [seat for seat, bid in enumerate(decision.bids) if bid == 0 and not decision.tricks_won[seat]]

    if decision.seat in nils:
        return nil.make(count, legal)
    if partner in nils and (card := nil.cover(count, legal, partner)):
        return card

    targets = [seat for seat in nils if seat != partner and not decision.forfeited[seat % rules.sides]]
    if targets and _can_afford_attack(decision, count) and (card := nil.attack(count, legal, targets[0])):
        return card

    if _wants_tricks(decision, count) or partner in nils:
        helps = partner is not None and (decision.bids[partner] or rules.nil_tricks_count)
        return tactics.take(count, legal, partner if helps or not _needed(decision, side) else None)
    return tactics.duck(count, legal)


def _needed(decision: Decision, side: int) -> int:
    """The tricks that a side still needs for its contract."""
    rules, bids = decision.rules, decision.bids
    seats = [seat for seat in rules.seats_of(side) if bids[seat] or rules.nil_tricks_count]
    return max(0, sum((bids[seat] or 0) - decision.tricks_won[seat] for seat in seats))


def _wants_tricks(decision: Decision, count: Count) -> bool:
    rules, left = decision.rules, len(decision.cards)
    side = decision.seat % rules.sides
    ours = _needed(decision, side)
    if bag_cost(decision, side) <= 0 or ours > left:
        return True
    if ours > count.sure_spades() and (decision.bids[decision.seat] or rules.nil_tricks_count):
        return True
    needs = [_needed(decision, other) for other in range(rules.sides) if other != side]
    theirs = sum(need for need in needs if need <= left)
    return theirs > 0 and left - ours - theirs <= SPARE_TO_SET[rules.players]


def _can_afford_attack(decision: Decision, count: Count) -> bool:
    """Attacking a nil gives tricks away, so it stops when our own contract is running out of them."""
    needed, left = _needed(decision, decision.seat % decision.rules.sides), len(decision.cards)
    at_risk = needed - count.sure_spades()
    return decision.rules.nil > 0 and (at_risk <= 0 or needed > left or at_risk < 0.5 * left)
