import math

import pytest

from benchmarks.duels import fixed_games, set_chances, simulate
from referee.ratings.sequential import Verdict, lead, verdicts


def first_finding(one_set):
    for sets in range(1, 200):
        if found := verdicts([sets * count for count in one_set], 30):
            return Verdict(found), sets
    return None


def test_a_sweep_ends_soon_but_not_at_once_and_either_bot_can_win():
    assert first_finding([0, 0, 0, 0, 1]) == (Verdict.FIRST, 13)
    assert first_finding([1, 0, 0, 0, 0]) == (Verdict.SECOND, 13)


def test_bots_that_split_every_set_are_soon_level():
    assert first_finding([0, 0, 1, 0, 0]) == (Verdict.LEVEL, 34)


@pytest.mark.parametrize(("cards", "draws"), [(0, 0), (0.7, 0), (0.95, 0), (0.7, 0.2)])
def test_equal_bots_get_a_verdict_at_most_one_time_in_twenty(cards, draws):
    ended, _ = simulate(set_chances(0, cards, draws), 4000, seed=1, margin=80)
    assert ended[Verdict.FIRST] + ended[Verdict.SECOND] <= 0.05
    assert ended[Verdict.LEVEL] >= 0.95


def test_a_lead_of_the_margin_is_found_in_fewer_games_than_a_fixed_test_takes():
    ended, games = simulate(set_chances(80), 4000, seed=2, margin=80)
    assert ended[Verdict.FIRST] >= 0.95
    assert games < 0.7 * fixed_games(margin=80)


def test_the_interval_is_the_textbook_one_when_there_are_many_sets():
    elo, low, high = lead([1600, 0, 4800, 0, 3600])
    error = 1.96 * math.sqrt(0.12 / 10_000) * 400 / math.log(10) / (0.6 * 0.4)
    assert (elo, low, high) == pytest.approx((70.4, 70.4 - error, 70.4 + error), abs=0.1)


@pytest.mark.parametrize("counts", [[0, 0, 0, 0, 0], [0, 0, 34, 0, 0], [0, 0, 0, 0, 13], [10**6, 0, 0, 0, 0]])
def test_an_interval_is_finite_and_has_a_width_even_when_all_sets_are_alike(counts):
    elo, low, high = lead(counts)
    assert -math.inf < low < elo - 10 < elo + 10 < high < math.inf
