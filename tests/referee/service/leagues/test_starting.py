"""Entries, closing times and seeds."""

import secrets
from datetime import timedelta

import pytest

from referee.errors import BadInput, Conflict, Forbidden
from referee.hosting.sources import sample_source
from referee.league import pairings
from referee.service.bots.versions import find_version
from referee.service.leagues import entries, organising
from referee.service.leagues.seeds import guessable
from referee.store.columns import now
from referee.store.models import League, Seed
from tests.league_site import league_site  # noqa: F401

STRONG = "q7Rk2-vX9mTz4Lw8bN1cYh6PdJ3sGf5A"


def versions_in(site, league):
    return {entry.name: entry.version for entry in site.view(league).entries}


def change(site, league, **columns):
    with site.site.database.write() as session:
        for column, value in columns.items():
            setattr(session.get_one(League, league), column, value)


def test_an_open_league_takes_one_entry_a_team_and_starts_at_its_closing_time(site):
    site.bot("a", "One"), site.bot("spare", "One")
    league = site.league([site.bot("b")], closes_at=now() + timedelta(hours=1))
    with pytest.raises(Forbidden):
        site.do(entries.enter, league, "a", actor=site.team("Other"))
    site.do(entries.enter, league, "a", actor=site.team("One"))
    with pytest.raises(Conflict, match="withdraw one first"):
        site.do(entries.enter, league, "spare", actor=site.team("One"))
    site.bot("a", "One")
    site.calendar(3500)
    assert site.view(league).status == "open"
    site.calendar(3601)
    assert (site.view(league).status, versions_in(site, league)) == ("running", {"a": 2, "b": 1})
    with pytest.raises(Forbidden):
        site.do(entries.withdraw, league, "a", actor=site.team("One"))


def test_start_now_after_the_closing_time_keeps_that_time_and_the_late_versions_out(site):
    league = site.league(site.bots("ab"), closes_at=now() + timedelta(hours=1))
    site.bot("a", "a", status="checking")
    change(site, league, closes_at=now())
    closed = site.view(league).closes_at
    site.bot("b", "b")
    for _ in range(2):
        view = site.do(organising.start, league)
        assert (view.status, view.closes_at) == ("open", closed)
    with site.site.database.write() as session:
        find_version(session, "a", 2).status = "ready"
    site.calendar()
    assert versions_in(site, league) == {"a": 2, "b": 1}


def test_a_league_waits_for_an_upload_that_arrived_before_the_close(site):
    league = site.league(site.bots("ab"), closes_at=now() + timedelta(hours=1))
    with site.site.uploads.arrival() as arrived:
        assert site.do(organising.start, league).status == "open"
        site.calendar()
        assert site.view(league).status == "open"
        site.bot("a", "a", created_at=arrived)
    with site.site.uploads.arrival():  # this one is late
        site.calendar()
    assert versions_in(site, league) == {"a": 2, "b": 1}


def test_the_forms_offer_just_the_bots_that_can_be_entered(site):
    site.bot("never", status="rejected"), site.bot("never", status="rejected")
    site.bot("earlier"), site.bot("earlier", status="rejected", players=(2,))
    site.bot("pairs", players=(2,))
    league = site.league(None)
    form = site.get("/leagues/new", "organiser").text
    assert [name for name in ("never", "earlier", "pairs") if f'value="{name}"' in form] == [
        "earlier",
        "pairs",
    ]
    page = site.get(f"/leagues/{league}", "organiser").text
    assert [name for name in ("never", "earlier", "pairs") if f'value="{name}"' in page] == ["earlier"]
    site.do(entries.enter, league, "earlier")


@pytest.mark.parametrize(
    "seed",
    [
        "final",
        STRONG[:31],
        "a" * 64,
        "password" * 5,
        "1234567890" * 4,
        "abcdefghijklmnopqrstuvwxyz0123456789",
        "final-of-the-year-2030" + " " * 20,
    ],
)
def test_a_seed_that_can_be_guessed_is_refused_where_a_teams_code_plays_or_could(site, seed):
    ours = [site.bot("a"), site.bot("b")]
    for bots, more in (
        (["a", site.bot("theirs", "One")], {}),
        (None, {}),
        (ours, {"closes_at": now() + timedelta(hours=1)}),
    ):
        with pytest.raises(BadInput, match="at least 32 random characters"):
            site.league(bots, seed=seed, **more)
    assert site.view(site.league(ours, seed=seed)).seeds[0].typed


def test_a_long_random_seed_is_accepted_where_teams_play(site):
    assert site.play_out(site.league(site.bots("ab"), seed=STRONG)).seeds[0].seed == STRONG
    assert not guessable(Seed(1, "correct horse battery staple piano", typed=True))
    assert not guessable(Seed(1, secrets.token_hex(32), typed=True))


def test_a_short_seed_is_replaced_if_a_teams_code_joins_while_the_league_waits_to_start(site):
    with site.site.uploads.arrival():
        league = site.league([site.bot("a"), site.bot("b", "One", source=sample_source("random"))], seed="s")
    site.bot("b", "One", created_at=site.view(league).closes_at)
    site.calendar()
    view = site.play_out(league)
    assert (view.seeds[0].typed, len(view.seeds[0].seed), "random one" in view.note) == (False, 64, True)


def test_a_public_seed_is_not_used_again_where_a_team_could_cheat(site):
    ours = [site.bot("a"), site.bot("b")]
    site.play_out(site.league(ours, seed=STRONG))
    with pytest.raises(Conflict, match="has this seed"):
        site.league(["a", site.bot("theirs", "One")], seed=STRONG)
    assert site.view(site.league(ours, seed=STRONG)).status == "running"


def test_reading_an_open_three_player_league_builds_no_schedule(site, monkeypatch):
    league = site.league([site.bot(f"bot {n}") for n in range(12)], 3, closes_at=now() + timedelta(hours=1))
    estimate = site.view(league).seconds_left
    monkeypatch.setattr(pairings, "_triples", None)
    assert site.view(league).seconds_left == estimate > 0
