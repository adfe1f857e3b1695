import pytest

from protocol.rules import Rules
from protocol.scoring import ending, may_bid_blind, places, score_side

NIL = 0


def score(bids, tricks, bags=0, blind=(False, False), players=None, **house):
    """Points and bags for side 0, from its own seats' bids and tricks. The others bid 1 and take 1."""
    rules = Rules(players=players or 2 * len(bids), **house)
    by_seat = [[1] * rules.players, [False] * rules.players, [1] * rules.players]
    for seat, *own in zip(rules.seats_of(0), bids, blind, tricks):
        for column, value in zip(by_seat, own):
            column[seat] = value
    return score_side(rules, 0, *by_seat, bags)


@pytest.mark.parametrize(
    ("bids", "tricks", "bags", "points_and_bags"),
    [
        ([6], [6], 0, (60, 0)),
        ([6], [7], 0, (61, 1)),
        ([6], [5], 0, (-60, 0)),
        ([4, 3], [2, 5], 0, (70, 0)),
        ([5], [9], 7, (-46, 1)),
        ([5], [6], 8, (51, 9)),
        ([5], [6], 9, (-49, 0)),
        ([5], [4], 9, (-50, 9)),
        ([NIL], [0], 0, (100, 0)),
        ([NIL, 4], [0, 5], 0, (141, 1)),
        ([NIL, 4], [0, 3], 0, (60, 0)),
        ([NIL, 4], [1, 3], 0, (-139, 1)),
        ([NIL, NIL], [0, 2], 0, (2, 2)),
    ],
)
def test_a_hand_scores_its_contract_nils_and_bags(bids, tricks, bags, points_and_bags):
    assert score(bids, tricks, bags) == points_and_bags


def test_twenty_bags_cost_two_penalties():
    assert score([1], [13], bags=9, players=3) == (-178, 1)


def test_the_second_side_is_the_odd_seats():
    assert score_side(Rules(), 1, [1, 2, 3, 4], [False] * 4, [3, 5, 3, 2], 0) == (61, 1)


def test_the_house_sets_the_value_of_nil():
    assert score([NIL], [0], nil=50) == (50, 0)
    assert score([NIL], [1], nil=50) == (-49, 1)


def test_blind_nil_scores_in_place_of_nil():
    assert score([NIL, NIL], [0, 0], blind=[True, False], blind_nil=200) == (300, 0)
    assert score([NIL, 4], [1, 4], blind=[True, False], blind_nil=200) == (-159, 1)


def test_the_house_may_let_a_failed_nils_tricks_count_toward_the_contract():
    assert score([NIL, 4], [1, 3], nil_tricks_count=True) == (-60, 0)
    assert score([NIL, 4], [2, 3], nil_tricks_count=True) == (-59, 1)
    assert score([NIL, 4], [1, 2], nil_tricks_count=True) == (-140, 0)


def test_the_house_sets_how_many_bags_cost_how_much():
    assert score([3], [6], bags=3, bag_limit=5, bag_penalty=50) == (-17, 1)


def test_blind_nil_needs_the_house_rule_and_a_deficit_of_100():
    rules = Rules(players=3, blind_nil=200)
    assert [may_bid_blind(rules, [150, 51, 50], side) for side in range(3)] == [False, False, True]
    assert not may_bid_blind(Rules(), [400, 0], 1)


@pytest.mark.parametrize(
    ("scores", "hands", "reason"),
    [
        ([499, -199], 39, None),
        ([500, 499], 5, "target"),
        ([510, 520], 5, "target"),
        ([510, 510], 5, None),
        ([510, 510, 0], 5, None),
        ([510, 510], 40, "max_hands"),
        ([0, -200], 5, "floor"),
        ([500, -200], 40, "target"),
        ([0, -200], 40, "floor"),
    ],
)
def test_a_game_ends_by_target_then_floor_then_max_hands(scores, hands, reason):
    assert ending(Rules(floor=-200), scores, hands) == reason


def test_there_is_no_floor_by_default_and_a_floor_of_zero_is_a_floor():
    assert ending(Rules(), [0, -5000], 5) is None
    assert ending(Rules(floor=0), [50, 0], 5) == "floor"


def test_equal_scores_share_a_place():
    assert places([10, 30, 20]) == [3, 1, 2]
    assert places([30, 30, 20]) == [1, 1, 3]
    assert places([30, 20, 20]) == [1, 2, 2]


def test_a_side_that_forfeits_is_placed_below_all_that_played_on():
    assert places([400, -50, -60], forfeits=[[0]]) == [3, 1, 2]
    assert places([400, 0, -60], forfeits=[[0], [1]]) == [3, 2, 1]
    assert places([0, 0, 0], forfeits=[[0, 1]]) == [2, 2, 1]
