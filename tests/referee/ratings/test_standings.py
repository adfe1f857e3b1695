import math
import random
from itertools import combinations, count, pairwise

import choix
import msgspec
import numpy as np
import pytest

from benchmarks.coverage import Scenario, measure, play
from referee.game.records import Places, Summary
from referee.ratings.fit import PRIOR_DRAWS
from referee.ratings.standings import ELO_PER_LOG_ODDS, HeadToHead, Standings, elo, standings
from referee.ratings.tally import Tally, tally_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PLACES = {"W": (1, 2), "D": (1, 1), "L": (2, 1)}


def league(*matches):
    """Each match is two bots and their sets, as the first bot saw them: ("a", "b", "WW WL")."""
    numbers = count()
    return tally_of(
        Summary(number, (bot, opponent), Places(PLACES[result]))
        for bot, opponent, sets in matches
        for number, results in zip(numbers, sets.split())
        for result in results
    )


def doubled(tally, times):
    for _ in range(times):
        tally.merge(tally)
    return tally


def rows(*matches):
    return standings(league(*matches)).standings


def width(row):
    return row.elo_high - row.elo_low


def test_with_no_games_every_entrant_is_unplayed():
    assert standings(Tally(), ["b", "a"]) == Standings([], [], [], ["a", "b"])
    assert elo(Tally()) == {}


def test_an_entrant_with_no_game_has_no_standing():
    table = standings(league(("a", "b", "WL")), "cab")
    assert ([row.name for row in table.standings], table.unplayed) == (["a", "b"], ["c"])


def test_ten_to_one_is_400_points_around_1500():
    ratings = elo(league(("a", "b", "W " * 5000 + "L " * 500)))
    assert ratings == pytest.approx({"a": 1700, "b": 1300}, abs=0.2)


def test_a_draw_is_half_a_win():
    assert elo(league(("a", "b", "WW DD"))) == elo(league(("a", "b", "WW WL")))


def test_results_are_counted_from_both_sides():
    table = standings(league(("b", "a", "WW WD DL"), ("c", "a", "LL")))
    counts = [(row.name, row.games, row.wins, row.draws, row.losses) for row in table.standings]
    assert counts == [("b", 6, 3, 2, 1), ("a", 8, 3, 2, 3), ("c", 2, 0, 0, 2)]
    assert table.head_to_head == [
        HeadToHead("b", "a", 3, 2, 1),
        HeadToHead("a", "b", 1, 2, 3),
        HeadToHead("a", "c", 2, 0, 0),
        HeadToHead("c", "a", 0, 0, 2),
    ]
    assert msgspec.json.decode(msgspec.json.encode(table), type=Standings) == table


def test_a_three_player_game_is_one_game_and_three_pairwise_results():
    tally = tally_of([Summary(1, ("c", "a", "b"), Places((1, 2, 2)))])
    counts = [(row.name, row.games, row.wins, row.draws, row.losses) for row in standings(tally).standings]
    assert counts == [("c", 1, 2, 0, 0), ("a", 1, 0, 1, 1), ("b", 1, 0, 1, 1)]
    assert elo(tally) == elo(league(("c", "a", "W"), ("c", "b", "W"), ("a", "b", "D")))


def test_equal_ratings_share_a_rank_in_order_of_name():
    table = rows(("z", "b", "WL"), ("z", "a", "WW"), ("b", "a", "WW"))
    assert [(row.rank, row.name) for row in table] == [(1, "b"), (1, "z"), (3, "a")]


def test_pools_that_never_met_are_ranked_apart():
    tally = league(("b", "a", "WW WL"), ("z", "y", "WW"), ("y", "x", "WW"))
    table = standings(tally)
    assert table.pools == [["z", "y", "x"], ["b", "a"]]
    assert [(row.pool, row.rank) for row in table.standings] == [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]
    assert elo(tally) == {row.name: row.elo for row in table.standings}
    for pool in table.pools:
        assert np.mean([elo(tally)[name] for name in pool]) == pytest.approx(1500, abs=0.05)
    assert all(set(row.level_with) < set(table.pools[row.pool - 1]) for row in table.standings)


@pytest.mark.parametrize("sets", [1, 10, 1000])
@pytest.mark.parametrize("results", ["WW ", "WL ", "DD "])
def test_sets_that_all_end_alike_leave_a_finite_interval_with_room_for_one_that_does_not(results, sets):
    row = rows(("a", "b", results * sets))[0]
    assert -math.inf < row.elo_low < row.elo < row.elo_high < math.inf
    if sets > 1:
        assert row.elo_low < elo(league(("a", "b", results * sets + "LL")))["a"]


def test_games_that_agree_within_a_set_count_for_less():
    agreeing = rows(("a", "b", "WW LL " * 100))[0]
    alone = rows(("a", "b", "W L " * 200))[0]
    splitting = rows(("a", "b", "WW LL WL LW WL LW WL LW " * 25))[0]
    assert width(alone) == pytest.approx(1.96 * ELO_PER_LOG_ODDS / math.sqrt(400 / 4), rel=0.01)
    assert width(agreeing) == pytest.approx(width(alone) * math.sqrt(2), rel=0.01)
    assert width(splitting) == pytest.approx(width(alone) / math.sqrt(2), rel=0.01)


@pytest.mark.parametrize(("sets", "level"), [(1, True), (2, True), (5, False), (10, False), (500, False)])
def test_a_perfect_score_tells_two_bots_apart_after_a_few_sets(sets, level):
    winner, loser = rows(("a", "b", "WW " * sets))
    assert (winner.level_with, loser.level_with) == ((["b"], ["a"]) if level else ([], []))
    assert winner.elo_high - winner.elo > winner.elo - winner.elo_low


def test_two_perfect_scores_against_a_third_bot_are_level():
    assert rows(("a", "c", "WW " * 2000), ("b", "c", "WW " * 20))[0].level_with == ["b"]


def test_bots_whose_intervals_overlap_can_still_be_told_apart():
    table = {row.name: row for row in rows(("a", "b", "WW WW LL " * 100), ("b", "c", "WW LL"))}
    assert table["a"].elo_low < table["b"].elo_high
    assert table["a"].level_with == ["c"]


def test_a_long_chain_of_perfect_scores_converges_in_order():
    names = [f"bot{number:03}" for number in range(100)]
    table = standings(doubled(league(*((*pair, "WW") for pair in pairwise(names))), 16))
    assert table.pools == [names]
    assert all(-math.inf < row.elo_low < row.elo < row.elo_high < math.inf for row in table.standings)


@pytest.mark.parametrize("seed", range(20))
def test_sparse_lopsided_matches_of_very_different_lengths_converge(seed):
    rng, tally = random.Random(seed), Tally()
    for _ in range(rng.randint(2, 40)):
        match = (*rng.sample("abcdefghijklmnopqrst", 2), rng.choice(["WW", "WW", "WW", "WL", "WW LL"]))
        tally.merge(doubled(league(match), rng.randint(0, 24)))
    for row in standings(tally).standings:
        assert -math.inf < row.elo_low < row.elo < row.elo_high < math.inf


@pytest.mark.parametrize("scenario", [Scenario(6, 4, draws=0.2), Scenario(5, 2, sides=3)])
def test_the_fit_agrees_with_choix(scenario):
    rng, bots = np.random.default_rng(5), scenario.bots
    games = list(play(scenario, rng.normal(0, 300, bots), rng))
    # The prior is a drawn score against one more bot.
    points = np.zeros((bots + 1, bots + 1))
    points[bots, :bots] = points[:bots, bots] = PRIOR_DRAWS / 2
    for game in games:
        for (one, place), (other, its_place) in combinations(
            zip(map(int, game.seats), game.result.places), 2
        ):
            score = (1 + np.sign(its_place - place)) / 2
            points[one, other] += score
            points[other, one] += 1 - score
    theirs = choix.ilsr_pairwise_dense(points, max_iter=1000)[:bots] * 400 / math.log(10)
    ours = elo(tally_of(games))
    # Here the extra bot's strength is fitted too, which only moves the origin.
    assert [ours[str(bot)] for bot in range(bots)] == pytest.approx(theirs - theirs.mean() + 1500, abs=0.06)


@pytest.mark.parametrize(
    "scenario",
    [Scenario(8, 8, luck=0.9), Scenario(8, 8, luck=-0.7, draws=0.1), Scenario(6, 3, luck=0.5, sides=3)],
)
def test_about_95_intervals_in_100_hold_the_true_rating(scenario):
    assert 93 <= measure(scenario, intervals=1500, seed=1).percent <= 97
