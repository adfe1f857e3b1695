from collections import Counter

import pytest
from msgspec.structs import replace

from benchmarks.adaptive import adaptive
from referee.game.records import Places, Summary
from referee.league.forecast import forecast
from referee.league.settings import Schedule
from referee.ratings.standings import standings
from referee.ratings.tally import Tally
from tests.referee.league.formats.playing import by_strength, plan_of, play, tally

FIELD = {f"bot {number:02}": 40 * number for number in range(12)}
GAMES = by_strength(FIELD)


@pytest.mark.parametrize(("players", "top"), [(4, None), (3, 2)])
def test_the_games_are_the_same_with_any_number_of_workers_and_after_a_kill(players, top):
    plan = plan_of(FIELD, Schedule("adaptive", 180, top), players)
    _, alone = play(plan, GAMES)
    assert len(alone) * plan.sides == 180
    for kill_at in (3, 14, 37, 58):
        _, cut = play(plan, GAMES, workers=8, stop_after=kill_at, order=kill_at)
        assert play(plan, GAMES, workers=3, stored=cut)[1] == alone


def test_a_larger_budget_goes_on_to_the_games_that_it_would_have_played_from_the_start():
    _, short = play(plan_of(FIELD, Schedule("adaptive", 100)), GAMES)
    longer = plan_of(FIELD, Schedule("adaptive", 200))
    assert play(longer, GAMES, stored=short)[1] == play(longer, GAMES)[1]


@pytest.mark.parametrize(("players", "games"), [(4, 22), (3, 18)])
def test_the_smallest_budget_links_every_bot(players, games):
    _, stored = play(plan_of(FIELD, Schedule("adaptive", games), players), GAMES)
    assert [len(pool) for pool in standings(tally(stored)).pools] == [12]


def test_for_the_top_places_the_games_go_to_the_contenders_and_nobody_is_left_provisional():
    _, stored = play(plan_of(FIELD, Schedule("adaptive", 1000, 2)), GAMES)
    rows = standings(tally(stored)).standings
    assert sum(row.games for row in rows[:4]) > 3 * sum(row.games for row in rows[-4:])
    assert not any(row.provisional for row in rows)


@pytest.mark.parametrize("top", [1, None])
def test_it_stops_early_once_the_places_are_settled_and_stays_stopped(top):
    plan = plan_of("abcd", Schedule("adaptive", 100_000, top))
    games = by_strength({"a": 0, "b": 200, "c": 400, "d": 600})
    planner, stored = play(plan, games, workers=4)
    table = standings(tally(stored))
    assert (table.pools, table.rivals_of_first) == ([list("dcba")], [])
    assert len(stored) == planner.sets_total < 300
    assert play(plan, games, stored=stored)[1] == stored


def test_a_finished_round_robin_goes_on_among_its_top_places():
    planner, played = play(plan_of(FIELD, Schedule(), sets=3), GAMES)
    seeds = (1, "seed"), (planner.rounds_done() + 1, "another")
    plan = replace(plan_of(FIELD, Schedule("adaptive", 2 * len(played) + 200, 1)), seeds=seeds)
    _, stored = play(plan, GAMES, workers=4, stored=played)
    added = [pairing for pairing, number in stored.keys() - played.keys()]
    assert 0 < len(added) <= 100 and min(number for _, number in stored.keys() - played.keys()) == 4
    assert sum(pairing[1] >= "bot 08" for pairing in added) > 0.9 * len(added)
    _, cut = play(plan, GAMES, workers=4, stored=played, stop_after=len(played) + 4)
    assert play(plan, GAMES, stored=cut)[1] == stored


def test_a_bot_that_is_always_absent_neither_splits_the_table_nor_eats_the_budget():
    def games(pairing, number):
        if "bot 05" not in pairing:
            return GAMES(pairing, number)
        side = pairing.index("bot 05")
        return [Summary(number, pairing, Places((2 - side, 1 + side)), absent=(side,))] * 2

    table = standings(tally(play(plan_of(FIELD, Schedule("adaptive", 600)), games)[1]))
    assert len(table.pools) == 1
    assert table.standings[-1].name == "bot 05" and table.standings[-1].forfeits < 50


def test_the_forecast_is_near_the_gap_that_the_league_then_tells_apart():
    expected = forecast(Tally(), list(FIELD), 2, 1200, None)
    rows = standings(tally(play(plan_of(FIELD, Schedule("adaptive", 1200)), GAMES)[1])).standings
    gaps = [(one.elo - other.elo, other.name in one.level_with) for one in rows for other in rows[one.rank :]]
    assert not any(level for gap, level in gaps if gap > 1.6 * expected.gap)
    assert all(level for gap, level in gaps if gap < 0.5 * expected.gap)
    assert (
        forecast(Tally(), list(FIELD), 2, 1200, 1).gap
        < expected.gap
        < forecast(Tally(), list(FIELD), 2, 300, None).gap
    )


@pytest.mark.slow
def test_intervals_and_places_hold_the_truth_after_adaptive_play():
    found = adaptive("spread 150", 20, 1600, None, 40, seed=5)
    assert 0.92 <= sum(found.intervals) / len(found.intervals) <= 0.98
    assert 0.92 <= sum(found.places) / len(found.places) <= 0.98


@pytest.mark.parametrize("change", ["a late entry", "a withdrawal", "a replaced version"])
@pytest.mark.parametrize("kill_at", [17, 25, 31])
def test_after_its_bots_change_and_it_is_loaded_again_it_still_spends_its_budget(change, kill_at):
    games, plan = by_strength(Counter()), plan_of("abcdef", Schedule("adaptive", 160))
    planner, stored = play(plan, games, workers=3, stop_after=kill_at, order=kill_at)
    if change == "a withdrawal":
        plan = replace(plan, withdrawn=frozenset("a"))
    else:
        plan = plan_of("abcdefg" if change == "a late entry" else "abcdef", plan.schedule)
        plan = replace(plan, seeds=(*plan.seeds, (planner.rounds_done() + 1, "another")))
    if change == "a replaced version":
        stored = {key: result for key, result in stored.items() if "a" not in key[0]}
    assert play(plan, games, workers=3, stored=stored)[0].sets_done == 80


def test_a_bot_that_dies_part_of_the_way_is_soon_left_alone():
    alive = iter(range(12))

    def games(pairing, number):
        if "a" not in pairing or next(alive, None) is not None:
            return by_strength({"a": 100, "b": 100, "c": 100, "d": -200})(pairing, number)
        return [Summary(number, pairing, Places((2, 1)), absent=(0,))] * 2

    forfeits = tally(play(plan_of("abcd", Schedule("adaptive", 400)), games)[1]).forfeits.games["a"]
    assert 0 < forfeits < 40
