"""Formats and growth on a site."""

import pytest

from referee.errors import BadInput, Conflict
from referee.service.leagues import editing, entries, growing, organising
from referee.service.leagues.drafts import LeagueDraft
from tests.league_site import league_site  # noqa: F401

BIDS = {"a": 3, "b": 5, "c": 7, "d": 10, "e": 13}


@pytest.fixture
def field(site):
    """From the best to the worst, because each bids more than the one before."""
    site.executor.move = lambda name, turn: BIDS[name] if turn[1] == "bid" else turn[2][0]
    return site.bots(BIDS)


def rows(site, league):
    return site.api(f"/leagues/{league}/standings")["standings"]


def test_an_adaptive_league_keeps_to_its_budget_across_a_restart_and_fixes_its_anchor(site, field):
    league = site.league(field, format="adaptive", games=40, top=2, anchor="B=1000")
    assert site.view(league).games_total == 40
    site.play_until(lambda: site.view(league).games_done > 10)
    move = site.executor.move
    site.restart(crash=True)
    site.executor.move = move
    view = site.play_out(league)
    assert (view.status, view.games_done, len({game["id"] for game in site.games(league)})) == (
        "finished",
        40,
        40,
    )
    assert {row["name"]: row["elo"] for row in rows(site, league)}["b"] == 1000
    assert site.api(f"/leagues/{league}/history")["history"][-1]["elo"]["b"] == 1000
    assert "Adaptive, for the first 2 places" in site.words(f"/leagues/{league}")


def test_the_organiser_is_told_what_a_budget_will_settle_or_that_it_is_too_short(site, field):
    estimate = site.do(organising.estimate, LeagueDraft("", field, format="adaptive", games=400, top=1))
    assert "With 400 more games, the winner and the runner-up" in estimate.forecast
    with pytest.raises(BadInput, match="too short to link 5 bots"):
        site.league(field, format="adaptive", games=6)


def test_a_finished_round_robin_settles_its_top_places_on_a_new_seed(site, field):
    league = site.league(field)
    with pytest.raises(Conflict, match="Wait until this league has finished"):
        site.do(growing.settle, league, 20, 1)
    site.play_out(league)
    before = site.games(league)
    assert "Settle the top places" in site.words(f"/leagues/{league}", "organiser")
    assert "With 30 more games" in site.words(f"/leagues/{league}/settle?games=30&top=1", "organiser")
    assert site.view(league).status == "finished"
    site.do(growing.settle, league, 30, 1)
    view = site.play_out(league)
    added = site.games(league)[len(before) :]
    assert site.games(league)[: len(before)] == before and 0 < len(added) <= 30
    assert {game["origin"]["seed_hash"] for game in added} == {view.seeds[1].hash}


def test_in_a_gauntlet_the_first_bot_plays_every_game(site, field):
    league = site.league(["c", "a", "b"], format="gauntlet")
    assert site.view(league).games_total == site.play_out(league).games_done == 4
    assert all("c" in game["seats"] for game in site.games(league))


def test_a_knockout_takes_its_seeds_from_a_league_and_shows_its_bracket(site, field):
    site.play_out(first := site.league(field[::-1], sets=3))
    best = [row["name"] for row in rows(site, first)][:3]
    cup = site.league(None, format="knockout", seeding=first, top=3, sets=3)
    assert [[side.name for side in tie.sides if side] for tie in site.view(cup).bracket[0]] == [
        best[:1],
        best[1:],
    ]
    assert "To be decided" in site.words(f"/leagues/{cup}")
    winner = site.play_out(cup).bracket[-1][0].winner
    assert rows(site, cup)[0]["name"] == winner
    assert f"{winner} wins the knockout" in site.words(f"/leagues/{cup}")
    with pytest.raises(Conflict, match="bracket is fixed"):
        site.do(entries.enter, cup, "e")


def test_a_hidden_knockout_shows_no_bracket_and_a_hidden_league_seeds_no_open_one(site, field):
    site.play_out(cup := site.league(field, format="knockout", hidden=True))
    assert site.api(f"/leagues/{cup}")["bracket"] is None and "Semi-finals" not in site.words(
        f"/leagues/{cup}"
    )
    with pytest.raises(Conflict, match="would give away the standings"):
        site.league(None, format="knockout", seeding=cup)


def test_a_withdrawal_from_a_finished_knockout_leaves_one_ranking_and_can_be_undone(site, field):
    site.play_out(cup := site.league(field, format="knockout", sets=3))
    before = [(row["rank"], row["name"]) for row in rows(site, cup)]
    site.do(entries.withdraw, cup, before[1][1])
    ranks = [row["rank"] for row in rows(site, cup)]
    assert ranks == list(range(1, len(ranks) + 1))
    assert site.do(entries.enter, cup, before[1][1]).status == "finished"
    assert [(row["rank"], row["name"]) for row in rows(site, cup)] == before
    site.bots("f")
    with pytest.raises(BadInput, match="anchor f is not one of these bots"):
        site.do(editing.change_league, cup, editing.LeagueChanges(anchor="f=0"))
