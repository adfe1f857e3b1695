import math
import random
from itertools import combinations, count, pairwise

import choix
import msgspec
import numpy as np
import pytest

from benchmarks.coverage import Scenario, measure, play
from referee.game.records import Places, Summary
from referee.ratings.anchor import Anchor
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
    tally = league(("b", "a", "WW WL"), ("z", "y", "WW WL"), ("y", "x", "WW WL"))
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
    table = {row.name: row for row in rows(("a", "b", "WW WW LL " * 30), ("b", "c", "WW LL " * 8))}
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


FIELD = [("a", "b", "WW WL LW " * 20), ("b", "c", "WW WL LL " * 20), ("a", "c", "WW WW LW " * 20)]


def ratings_of(table, names):
    return {r.name: (r.elo, r.elo_low, r.elo_high) for r in table.standings if r.name in names}


def with_forfeits(tally, absent, opponents, games):
    for number in range(games):
        for opponent in opponents:
            tally.add_set([Summary(number, (opponent, absent), Places((1, 2)), absent=(1,))])
    return tally


@pytest.mark.parametrize(
    "newcomers",
    [
        [("x", "a", "W")],
        [(f"x{number}", "a", "WL"[: 1 + number % 2]) for number in range(20)],
        [("x", "a", "WW WL"), ("x", "c", "WW")],
        [("x", "a", "W"), ("y", "x", "W"), ("z", "b", "L"), ("w", "c", "WL")],
    ],
)
def test_a_bot_with_far_fewer_games_is_provisional_is_listed_last_and_moves_nobody(newcomers):
    before, after = standings(league(*FIELD)), standings(league(*FIELD, *newcomers))
    assert ratings_of(after, "abc") == ratings_of(before, "abc")
    assert [(r.name, r.rank, r.provisional) for r in after.standings[:3]] == [
        (r.name, r.rank, False) for r in before.standings
    ]
    assert [(r.places, r.chance_best) for r in after.standings[:3]] == [
        (r.places, r.chance_best) for r in before.standings
    ]
    assert all(r.provisional and r.rank > 3 and r.places is None for r in after.standings[3:])


@pytest.mark.parametrize(("results", "bound", "rank"), [("LL ", "upper", 6), ("WW ", "lower", 1)])
def test_a_bot_that_only_loses_or_only_wins_moves_nobody_and_gets_a_bound(results, bound, rank):
    field = [
        *FIELD,
        *((name, "low", "WW " * 30) for name in "abc"),
        *(("high", name, "WW " * 30) for name in "abc"),
    ]
    names = ["a", "b", "c", "low", "high"]
    after = standings(league(*field, *(("x", name, results * 30) for name in names)))
    assert ratings_of(after, names) == ratings_of(standings(league(*field)), names)
    row = after.standings[rank - 1]
    assert (row.name, row.bound, row.provisional, row.places) == ("x", bound, False, (rank, rank))


def test_three_player_games_with_a_bot_that_always_comes_last_count_as_games_between_the_other_two():
    placings = [(1, 2), (1, 2), (2, 1), (1, 1), (1, 2), (2, 1), (2, 1), (1, 2), (1, 2)]
    two = tally_of(Summary(n // 3, ("a", "c"), Places(p)) for n, p in enumerate(placings))
    three = tally_of(Summary(n // 3, ("a", "c", "b"), Places((*p, 3))) for n, p in enumerate(placings))
    assert ratings_of(standings(three), "ac") == ratings_of(standings(two), "ac")


@pytest.mark.parametrize("absent", ["a", "never came"])
def test_a_forfeit_counts_against_the_absent_bot_and_moves_no_other(absent):
    before, after = standings(league(*FIELD)), standings(with_forfeits(league(*FIELD), absent, "b", 400))
    others = {*"abc"} - {absent}
    assert ratings_of(after, others) == ratings_of(before, others)
    last, b = after.standings[-1], next(row for row in after.standings if row.name == "b")
    assert (last.name, last.forfeits) == (absent, 400)
    assert (b.games, b.wins, b.forfeits) == (240 + 400, 100 + 400, 0)
    assert last.elo_high < 1400


def test_in_a_league_of_nothing_but_forfeits_the_bot_that_came_is_first():
    table = standings(with_forfeits(Tally(), "a", "b", 20))
    assert [(r.name, r.rank, r.wins, r.losses, r.forfeits) for r in table.standings] == [
        ("b", 1, 20, 0, 0),
        ("a", 2, 0, 20, 20),
    ]


def test_with_one_of_three_absent_the_other_two_still_play_a_rated_game():
    tally = tally_of([Summary(1, ("a", "b", "c"), Places((2, 3, 1)), absent=(1,))])
    assert ratings_of(standings(tally), "ac") == ratings_of(standings(league(("c", "a", "W"))), "ac")
    assert [(r.name, r.games, r.wins, r.losses) for r in standings(tally).standings] == [
        ("c", 1, 2, 0),
        ("a", 1, 1, 1),
        ("b", 1, 0, 2),
    ]


def test_an_anchor_moves_the_scale_and_the_intervals_are_for_the_gap_to_it():
    free, fixed = elo(league(*FIELD)), standings(league(*FIELD), anchor=Anchor("c", 1000))
    assert {r.name: r.elo for r in fixed.standings} == pytest.approx(
        {name: rating - free["c"] + 1000 for name, rating in free.items()}, abs=0.11
    )
    assert ratings_of(fixed, "c") == {"c": (1000, 1000, 1000)}
    assert all((r.elo_low <= 1000 <= r.elo_high) == ("c" in [r.name, *r.level_with]) for r in fixed.standings)


def test_equal_bots_may_take_any_place_and_a_clear_winner_only_the_first():
    even = [(*pair, "WW LL " * 10) for pair in combinations("abc", 2)]
    assert [(r.places, round(r.chance_best, 1)) for r in rows(*even)] == [((1, 3), 0.3)] * 3
    table = rows(*even, *(("d", name, "WW WW WL " * 10) for name in "abc"))
    assert [(r.places, r.chance_best) for r in table] == [((1, 1), 1), *[((2, 4), 0)] * 3]


def test_a_gap_that_no_upset_has_bridged_still_separates_two_groups():
    within = [("a", "b", "WW LL " * 10), ("c", "d", "WW LL " * 10)]
    table = rows(*within, *((high, low, "WW " * 10) for high in "ab" for low in "cd"))
    assert [row.places for row in table] == [(1, 2), (1, 2), (3, 4), (3, 4)]
