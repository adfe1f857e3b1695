import statistics

import pytest

from protocol.review import MoveValue, ReviewRequest
from protocol.rules import Rules
from sample_bots.search import BOT

HAND = "3C 5C KC 3D 9D AD 4H 7H TH QH 3S 9S KS"
# Eleven tricks, of which seat 1 took three, seat 2 five and seat 3 three. Left: AC KC 2C 3C 4C 5C 6C 7C.
TRICKS = [
    *((1, cards) for cards in ["AD 2D 3D 4D", "KD 5D 6D 7D", "QD 8D 9D TD"]),
    *((2, cards) for cards in ["AH 2H 3H 4H", "KH 5H 6H 7H", "QH 8H 9H TH", "JH 8C JD 9C", "AS 2S 3S 4S"]),
    *((3, cards) for cards in ["KS 5S 6S 7S", "QS 8S 9S TS", "JS TC JC QC"]),
]


def values(question, decision, moves, samples=400, seed=0):
    return BOT.review(question, ReviewRequest(decision, moves, samples, seed))


def test_a_nil_with_the_ace_of_spades_loses_its_bonus_and_the_contract(position):
    decision = position(HAND.replace("KS", "AS"), bids=[None, 3, 3, 3], legal=[0, 3])
    nil, three = values("bid", decision, [0, 3])
    assert nil == MoveValue(0, 0)
    assert three.nil == 100 and 110 < three.gain < 220 and three.chance > 0


@pytest.mark.parametrize("nil", [100, 40])
def test_a_card_that_breaks_a_safe_nil_costs_twice_the_house_rules_bonus(position, nil):
    decision = position("2C 5C", trick="4C 3C 6C", played=TRICKS, bids=[0, 3, 5, 3], rules=Rules(nil=nil))
    assert [value.gain for value in values("play", decision, ["5C", "2C"])] == [0, 0]
    decision = position("2C 7C", trick="4C 3C 6C", played=TRICKS, bids=[0, 3, 5, 3], rules=Rules(nil=nil))
    _, duck = values("play", decision, ["7C", "2C"])
    assert duck.nil == 2 * nil


def test_cards_that_touch_are_worth_exactly_the_same(position):
    decision = position("3C 4C 5C KC 9D AD 4H 7H TH QH 3S 9S KS", bids=[3, 3, 3, 3])
    four, three, five, king = values("play", decision, ["4C", "3C", "5C", "KC"])
    assert four == three == five == MoveValue(0, 0) and king.error > 0


def test_the_better_draw_and_the_better_answer_to_blind_nil_gain(position):
    two = Rules(players=2)
    assert values("draw", position("", rules=two, offer="AS", legal=[True, False]), [False, True])[1].gain > 5
    assert (
        values("draw", position("", rules=two, offer="2C", legal=[True, False]), [False, True])[1].gain < -2
    )
    blind = position("", rules=Rules(blind_nil=200), scores=[0, 100], legal=[False, True])
    assert values("blind", blind, [True, False])[1].gain > 50


def test_the_standard_error_is_the_spread_between_seeds(position):
    # These bids make few deals likely, so that each is used several times.
    decision = position(HAND, bids=[None, 5, 0, 3], legal=[2, 4])
    tried = [values("bid", decision, [2, 4], 2000, seed)[1] for seed in range(40)]
    spread = statistics.stdev(value.gain for value in tried)
    assert 0.7 < spread / statistics.fmean(value.error for value in tried) < 1.35
