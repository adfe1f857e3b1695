"""A ladder on the real service, with real records and an executor that the test drives."""

import pytest

from referee.errors import BadInput
from referee.service.ladders import organising as ladders
from referee.service.leagues import entries, organising
from tests.fake_executor import modest
from tests.league_site import DAMAGED, league_site  # noqa: F401

ANCHOR = "heuristic (sample)"


def runs(site):
    return site.api("/ladders/1/runs?limit=500")["items"][::-1]


def table(site):
    return {row["name"]: row for row in site.api("/ladders/1/standings")["standings"]}


def games(site):
    return [game for run in runs(site) for game in site.games(run["id"])]


def test_a_new_version_is_placed_at_once_and_the_games_of_the_others_keep_counting(site):
    site.bots("abc")
    site.ladder(sets=2)
    site.settle()
    kept = [game for game in games(site) if "a" not in game["seats"]]
    assert {row["pool"] for row in table(site).values()} == {1} and table(site)[ANCHOR]["elo"] == 1500

    site.bots("a")
    site.tend()
    assert site.api("/ladders/1")["placing"][0] == "a"
    site.settle()
    later = [game for run in runs(site)[1:] for game in site.games(run["id"])]
    assert (table(site)["a"]["version"], table(site)["a"]["team"], table(site)["a"]["games"]) == (2, "a", 12)
    assert site.api("/ladders/1/standings")["games"] == len(kept) + len(later)
    seeds = [site.view(run["id"]).seeds[0].seed for run in runs(site)]
    assert all(seeds) and len({*seeds}) == len(seeds)

    before = table(site)
    site.restart()
    assert table(site) == before


def test_a_ladder_with_nothing_new_makes_no_run(site):
    site.bots("ab")
    site.ladder(every_seconds=1)
    site.settle()
    site.tend(10**6)
    site.do(ladders.set_running, 1, True)
    site.tend(10**7)
    site.restart()
    site.tend(10**8)
    assert len(runs(site)) == 1


def test_a_stopped_ladder_keeps_its_standings_and_takes_new_versions_when_it_is_started(site):
    site.bots("ab")
    site.ladder()
    site.settle()
    before = table(site)
    site.do(ladders.set_running, 1, False)
    site.bots("a")
    site.settle()
    assert table(site) == before
    site.do(ladders.set_running, 1, True)
    site.settle()
    assert table(site)["a"]["version"] == 2


def test_a_team_has_only_its_newest_bot_by_default(site):
    for name in ("main", "stooge 1", "stooge 2"):
        site.bot(name, "cheats")
    site.bots("b")
    site.ladder()
    site.settle()
    assert table(site).keys() == {"stooge 2", "b", ANCHOR}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_bots_of_one_team_never_meet(site, players):
    ours = {site.bot(name, "team") for name in "xyz"}
    site.bots("b")
    site.ladder(players=players, entries_per_team=3)
    site.settle()
    assert {name: row["pool"] for name, row in table(site).items()} == dict.fromkeys([*ours, "b", ANCHOR], 1)
    assert max(len(ours.intersection(game["seats"])) for game in games(site)) == 1


@pytest.mark.slow
def test_a_bot_whose_opponents_were_all_replaced_is_topped_up(site):
    site.bots("abcde")
    site.ladder(sets=2)
    site.settle()
    for _ in range(3):
        site.bots("bcde")
        site.settle()
        assert {(row["pool"], row["provisional"]) for row in table(site).values()} == {(1, False)}
        assert len(table(site)) == 6 and table(site)["a"]["games"] >= 5


def test_the_placement_of_a_replaced_version_stops(site):
    site.bots("ab")
    site.ladder(sets=5)
    site.settle()
    site.bots("a")
    site.tend()
    site.step()
    assert site.executor.jobs
    site.bots("a")
    site.settle()
    assert (runs(site)[1]["status"], runs(site)[1]["games_done"]) == ("cancelled", 0)
    assert table(site)["a"]["version"] == 3


def test_an_opponent_that_is_replaced_is_no_longer_called(site):
    site.bots("ab")
    site.ladder(sets=10)
    site.tend()
    site.play_until(lambda: site.view(1).games_done)
    site.bots("b")
    site.tend()
    site.step()
    before = sum("b" in game["seats"] for game in site.games(1))
    site.settle()
    assert sum("b" in game["seats"] for game in site.games(1)) == before
    assert site.view(1).games_done == site.view(1).games_total


@pytest.mark.slow
def test_a_slow_bot_has_a_run_of_its_own_and_is_not_the_others_opponent(site):
    site.bots("abc")
    site.bot("slow", "slow", reply_ms=350)
    site.ladder(sets=3, budget_seconds=40)
    site.settle()
    quick, slow = (site.games(run["id"]) for run in runs(site)[:2])
    assert len(quick) >= 48 and not any("slow" in game["seats"] for game in quick)
    assert all("slow" in game["seats"] for game in slow)
    assert {row["pool"] for row in table(site).values()} == {1}


@pytest.mark.parametrize("players", [3, 4])
def test_the_shortest_budget_still_links_all_bots(site, players):
    site.bots("abcdefg")
    site.ladder(players=players, sets=10, budget_seconds=1)
    site.settle()
    assert [len(pool) for pool in site.api("/ladders/1/standings")["pools"]] == [8]
    assert len(games(site)) < 100


def test_a_new_version_gets_a_table_while_a_slow_bot_holds_them_all(site):
    site.bots("ab")
    site.ladder(sets=5)
    site.settle()
    site.bot("slow", "slow", reply_ms=350)
    site.tend()
    site.step()
    site.step(60)
    assert ["slow" in job.called for job in site.executor.jobs.values()] == [True, True]
    site.bots("c")
    site.tend()
    for _ in range(5):
        site.step()
    assert sorted("slow" in job.called for job in site.executor.jobs.values()) == [False, True]


@pytest.mark.parametrize("trouble", ["down", "silent", "damaged"])
@pytest.mark.slow
def test_a_bot_that_cannot_play_neither_stops_the_ladder_nor_is_tried_for_ever(site, trouble):
    site.bots("abc")
    getattr(site, trouble).add("b")
    site.ladder(sets=4)
    for hour in range(4):
        site.settle(hour * 4000)
    assert [run["status"] for run in runs(site)] == ["finished"] * 2
    assert site.api("/ladders/1")["out_of_action"] == ["b"]
    assert table(site)["a"]["games"] >= 23 and table(site)["a"]["pool"] == table(site)["c"]["pool"]
    if trouble == "damaged":
        assert DAMAGED in site.words("/ladders/1", "organiser") and DAMAGED not in site.words(
            "/ladders/1", "a"
        )

    getattr(site, trouble).clear()
    site.do(ladders.set_running, 1, True)
    site.settle()
    assert site.api("/ladders/1")["out_of_action"] == [] and table(site)["b"]["games"] >= 24


def test_a_run_goes_on_after_a_crash_without_playing_a_set_twice(site):
    site.bots("ab")
    site.ladder(sets=8)
    site.tend()
    site.play_until(lambda: site.view(1).games_done >= 12)
    site.restart(crash=True)
    site.settle()
    assert len(runs(site)) == 1 and min(row["games"] for row in table(site).values()) == 32
    assert len({game["id"] for game in games(site)}) == len(games(site)) <= 56


def test_hidden_runs_and_withdrawn_bots_do_not_count(site):
    site.bots("ab")
    site.ladder(sets=2)
    site.settle()
    before = table(site)
    site.do(organising.hide, 1)
    assert table(site) == {}
    site.do(organising.reveal, 1)
    assert table(site) == before
    site.do(entries.withdraw, 1, "a")
    assert site.api("/ladders/1/standings")["unplayed"] == ["a"]


def test_a_team_sees_its_rating_rise_from_version_to_version(site):
    site.bots("ab")
    site.executor.move = lambda name, turn: 6 if name == "a" and turn[1] == "bid" else modest(name, turn)
    site.ladder(sets=6, anchor="heuristic=1000")
    site.settle()
    was = table(site)["a"]["elo"]
    site.executor.move = modest
    site.bots("a")
    site.settle()
    history = site.api("/ladders/1/bots/a/history")["history"]
    assert [(point["version"], point["current"]) for point in history] == [(1, False), (2, True)]
    assert was == history[0]["elo"] < history[1]["elo"] == table(site)["a"]["elo"]
    assert table(site)[ANCHOR]["elo"] == 1000
    assert (
        "Version 2:" in site.get("/ladders/1", "a").text and "Version 2:" not in site.get("/ladders/1").text
    )
    assert "Version 1:" in site.get("/ladders/1/bots/a").text


def test_the_scale_is_not_fixed_on_random_by_default_or_ever_on_a_teams_bot(site):
    assert site.ladder(samples=["random"]).anchor.name == ANCHOR
    with pytest.raises(BadInput, match="must be a sample bot"):
        site.ladder(anchor="a=1000")
