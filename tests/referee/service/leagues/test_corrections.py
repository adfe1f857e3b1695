"""Every mistake in a league can be put right."""

from collections import Counter
from datetime import timedelta

import pytest

from referee.errors import BadInput, Conflict, NotFound
from referee.hosting.sources import Source
from referee.service.ladders.organising import delete_ladder
from referee.service.leagues import editing, entries, growing, organising
from referee.service.leagues.editing import LeagueChanges
from referee.store.columns import now
from tests.league_site import league_site  # noqa: F401


def sets_of(site, league):
    return Counter(
        "".join(game["origin"]["pairing"]) for game in site.games(league) if not game["origin"]["rotation"]
    )


def counts_agree(site, league):
    rows = site.api(f"/leagues/{league}/standings")["standings"]
    counted = [site.api(f"/leagues/{league}/bots/{row['name']}/statistics")["games"] for row in rows]
    return counted == [row["games"] for row in rows] and sum(counted) == 2 * site.view(league).games_done


def test_a_ready_bot_is_entered_by_default_and_starting_says_who_is_left_out(site):
    site.bots("abcd")
    site.bot("newer", team="b")
    site.bot("broken", team="Unready", status="rejected")
    league = site.league(None)
    site.do(entries.enter, league, "a", actor=site.team("a"))
    site.do(entries.withdraw, league, "d", actor=site.team("d"))
    view = site.view(league)
    assert ([e.name for e in view.entries], [e.name for e in view.default_entries]) == (["a"], ["c", "newer"])
    assert (view.left_out, site.view(league, site.team("a")).left_out) == (["d", "Unready"], None)
    assert "Your bot c will play" in site.words(f"/leagues/{league}", "c")
    view = site.do(organising.start, league)
    assert [entry.name for entry in view.entries] == ["a", "c", "newer"]
    assert view.note == "These teams have no bot in this league: d, Unready."


@pytest.mark.parametrize(
    "settings",
    [
        {"bots": ["a", "b"]},
        {"bots": ["a", "b"], "closes_at": now() + timedelta(days=1), "enter_by_default": False},
    ],
)
def test_a_league_of_chosen_bots_takes_no_others(site, settings):
    site.bots("abc")
    league = site.league(**settings)
    site.calendar(2 * 86400)
    assert [entry.name for entry in site.view(league).entries] == ["a", "b"]


def test_an_open_league_can_be_changed_and_one_that_has_started_only_renamed(site):
    site.bots("abc")
    league, later = (
        site.league(None, closes_at=now() + timedelta(hours=1), deadline_ms=900),
        now() + timedelta(days=2),
    )
    changes = LeagueChanges(
        closes_at=later, rules={"target": 300}, format="adaptive", games=50, samples=["random"]
    )
    view = site.do(editing.change_league, league, changes)
    assert (view.closes_at, view.rules.target, view.rules.max_hands, view.deadline_ms) == (later, 300, 1, 900)
    assert (view.format, view.games, [entry.name for entry in view.entries]) == (
        "adaptive",
        50,
        ["random (sample)"],
    )
    with pytest.raises(BadInput, match="deadline"):
        site.do(editing.change_league, league, LeagueChanges(name="Lost", deadline_ms=0))
    site.do(editing.change_league, league, LeagueChanges(format="round-robin", samples=[]))
    site.calendar(86400)
    assert (site.view(league).status, site.view(league).name) == ("open", "Test league")
    site.do(organising.start, league)
    with pytest.raises(Conflict, match="no longer open"):
        site.do(editing.change_league, league, LeagueChanges(sets=5))
    assert site.do(editing.change_league, league, LeagueChanges(name="Final")).name == "Final"


@pytest.mark.parametrize("when", ["running", "finished"])
def test_a_late_entry_plays_only_its_own_games(site, when):
    league = site.league(site.bots("abc"), sets=3)
    site.play_until(lambda: site.view(league).games_done >= 6 and site.view(league).status == when)
    before = site.games(league)
    site.bots("d")
    with pytest.raises(Conflict, match="closed"):
        site.do(entries.enter, league, "d", actor=site.team("d"))
    assert site.do(entries.enter, league, "d").games_total == 36
    site.play_out(league)
    assert site.games(league)[: len(before)] == before
    assert sets_of(site, league) == dict.fromkeys(["ab", "ac", "ad", "bc", "bd", "cd"], 3) and counts_agree(
        site, league
    )


@pytest.mark.parametrize("when", ["running", "finished"])
def test_a_replaced_version_plays_its_games_again_on_new_cards_and_no_old_one_is_left(site, when):
    league = site.league(site.bots("abc"), sets=4)
    site.play_until(lambda: site.view(league).games_done >= 8 and site.view(league).status == when)
    kept = [game for game in site.games(league) if "a" not in game["seats"]]
    site.bot("a", team="a")
    view = site.do(growing.replace_version, league, "a", None)
    assert [entry.version for entry in view.entries] == [2, 1, 1]
    site.play_out(league)
    games = site.games(league)
    assert games[: len(kept)] == kept
    assert {game["origin"]["seed_hash"] for game in games if "a" in game["seats"]} == {view.seeds[1].hash}
    assert sets_of(site, league) == dict.fromkeys(["ab", "ac", "bc"], 4) and counts_agree(site, league)


def test_a_withdrawal_can_be_undone_and_the_bot_plays_what_it_missed(site):
    league = site.league(site.bots("abc"), sets=4)
    site.play_until(lambda: site.view(league).games_done >= 8)
    site.do(entries.withdraw, league, "a")
    assert site.play_out(league).games_done == 8
    site.do(entries.enter, league, "a")
    site.play_out(league)
    assert sets_of(site, league) == dict.fromkeys(["ab", "ac", "bc"], 4) and counts_agree(site, league)


def test_a_deleted_league_is_gone_and_the_next_with_its_id_starts_from_nothing(site):
    league = site.league(site.bots("abc"), sets=5)
    site.play_until(lambda: site.view(league).games_done >= 6)
    site.api(f"/leagues/{league}/standings")
    site.do(organising.cancel, league, patience=0)
    site.do(editing.delete_league, league)
    with pytest.raises(NotFound):
        site.view(league)
    site.play_out(another := site.league(["a", "b"]))
    assert [row["games"] for row in site.api(f"/leagues/{another}/standings")["standings"]] == [2, 2]


def test_a_ladder_is_deleted_with_its_runs(site):
    site.bots("ab")
    ladder = site.ladder().id
    site.settle()
    run = site.api(f"/ladders/{ladder}")["latest"]
    with pytest.raises(Conflict, match="only with the whole ladder"):
        site.do(editing.delete_league, run)
    site.do(delete_ladder, ladder)
    site.get(f"/api/v1/leagues/{run}", status=404)
    site.get(f"/api/v1/ladders/{ladder}/standings", status=404)
    assert site.api(f"/ladders/{site.ladder().id}/standings")["standings"] == []


def test_a_teams_copy_of_a_sample_bot_is_entered_only_by_the_organiser_and_is_then_marked(site):
    site.bots("a")
    site.bot("copy", team="b", source=Source("sample", "heuristic"))
    league = site.league(None)
    assert site.view(league).left_out == ["b"]
    with pytest.raises(Conflict, match="copy of a sample bot"):
        site.do(entries.enter, league, "copy", actor=site.team("b"))
    site.do(entries.enter, league, "copy")
    site.do(organising.start, league)
    site.play_out(league)
    rows = site.api(f"/leagues/{league}/standings")["standings"]
    assert {row["name"]: row["sample"] for row in rows} == {"a": False, "copy": True}
    assert site.get(f"/leagues/{league}").text.count('<span class="badge">sample</span>') == 1
