"""Which version plays, a second check, the marks, and what a newcomer sees."""

import io
import zipfile
from datetime import timedelta

import openpyxl
import pytest

from referee.hosting.sources import sample_source
from referee.service.leagues import organising
from referee.service.results.derived import update_results
from referee.store.columns import now
from referee.store.models import League
from tests.referee.web.contest_site import contest_site, rows_of  # noqa: F401


def fielded(site, league):
    return {entry.name: entry.version for entry in site.view(league).entries}


@pytest.fixture
def bots(site):
    site.bot("a", "a")
    return site.bots("abc")


def test_the_chosen_version_plays_until_the_choice_is_undone(site, bots):
    assert site.call("PATCH", "/bots/a", {"active_version": 1}, "a")["active_version"] == 1
    assert "Version 1 was chosen" in site.upload("a", "a", b"# three")["warning"]
    assert fielded(site, site.league(bots))["a"] == 1
    site.call("PATCH", "/bots/a", {"active_version": 3}, "a", status=409)
    site.call("PATCH", "/bots/a", {"active_version": 9}, "a", status=404)
    site.call("PATCH", "/bots/a", {"retired": True}, "b", status=403)
    site.bot("a", "a")
    site.send("POST", "/team/bot/choose-version", "a", data={"bot": "a"})
    assert fielded(site, site.league(bots))["a"] == 4


def test_a_retired_bot_cannot_be_entered_until_it_is_brought_back(site, bots):
    assert site.call("PATCH", "/bots/a", {"retired": True}, "a")["retired"]
    assert "a is retired" in site.call("POST", "/leagues", {"name": "L", "bots": bots}, status=409)["error"]
    site.send("POST", "/team/bot/bring-back", "a", data={"bot": "a"})
    assert fielded(site, site.league(bots))["a"] == 2


def test_a_closed_league_fields_what_was_chosen_at_its_closing_time(site, bots):
    league = site.league(bots, closes_at=now() + timedelta(1))
    site.call("PATCH", "/bots/a", {"active_version": 1}, "a")
    with site.site.database.write() as session:
        session.get(League, league).closes_at = now()
    for later in ({"active_version": 2}, {"active_version": None}, {"retired": True}):
        site.call("PATCH", "/bots/a", later, "a")
    assert "have closed" in site.call("POST", "/bots/a/check", who="a", status=409)["error"]
    site.do(organising.start, league)
    assert fielded(site, league) == {"a": 1, "b": 1, "c": 1}
    assert "is playing" in site.call("POST", "/bots/a/check?version=1", status=409)["error"]


def test_a_teams_copy_of_a_sample_never_takes_the_place_of_its_own_code(site, bots):
    site.bot("a", "a", source=sample_source("heuristic"))
    site.call("PATCH", "/bots/a", {"active_version": 3}, "a", status=409)
    assert fielded(site, site.league(bots))["a"] == 2


def test_the_marks_have_a_row_for_everyone_and_samples_take_no_rank(site):
    site.roster('Team,Name,rank\nA,=1+1,x\nA,"Bo\x07b",y\nB,Cy,\nC,Di,\nIdle,Ed,\n,Flo,\n')
    site.bot("heuristic-copy", "C", source=sample_source("heuristic"))
    site.bot("yardstick", source=sample_source("heuristic"))
    league = site.league([site.bot("a", "A"), site.bot("b", "B"), "heuristic-copy", "yardstick"], sets=5)
    site.play_out(league)
    standings = site.api(f"/leagues/{league}/standings")
    ranks = {row["name"]: row["rank"] for row in standings["standings"] if not row["sample"]}
    [pair] = [p for p in standings["head_to_head"] if (p["bot"], p["opponent"]) == ("a", "yardstick")]

    rows = {
        row["Name"]: row for row in rows_of(site.get(f"/api/v1/leagues/{league}/marks.csv", "organiser").data)
    }
    assert rows.keys() == {"'=1+1", "Bo\ab", "Cy", "Di", "Ed", "Flo"}
    assert rows["Cy"]["rank"] == ("2" if ranks["a"] < ranks["b"] else "1")
    assert rows["Bo\ab"]["rank"] == ("2" if ranks["b"] < ranks["a"] else "1")
    assert (float(rows["Bo\ab"]["win_rate_vs_heuristic"]), rows["Bo\ab"]["rank (roster)"]) == (
        pair["wins"] / 10,
        "y",
    )
    assert [(rows[name]["rank"], rows[name]["note"]) for name in ("Di", "Ed", "Flo")] == [
        ("", "A copy of a sample bot"),
        ("", "No entry"),
        ("", "No team"),
    ]
    sheet = openpyxl.load_workbook(
        io.BytesIO(site.get(f"/leagues/{league}/marks.xlsx", "organiser").data)
    ).active
    assert sheet.max_row == 7
    assert [cell.data_type for row in sheet for cell in row if cell.value == "=1+1"] == ["s"]
    assert sheet["C2"].value == 1
    public = f"/api/v1/leagues/{league}/standings.csv"
    assert site.get(public, "organiser").data == site.get(public).data


def test_a_teams_page_says_what_to_do_next_and_shows_no_hidden_result(site):
    site.team("a")
    assert "Next: download a starter" in site.words("/team", "a")
    league = site.league(site.bots("ab"), hidden=True)
    site.play_out(league)
    update_results(site.site, league)
    assert "Your rank" not in site.words("/team", "a")
    site.do(organising.reveal, league)
    [rank] = [
        row["rank"] for row in site.api(f"/leagues/{league}/standings")["standings"] if row["name"] == "a"
    ]
    assert f"Rank #{rank}" in site.words("/team", "a")
    assert site.get("/team", "a").text.count('class="game"') == 2
    site.bot("a", "a", "rejected", reason="It bid 14.")
    assert "why version 2 of a was rejected" in site.words("/team", "a")


def test_get_started_has_the_starters_and_this_sites_limits(site):
    site.site.bot_memory = 300 * 2**20
    site.league([], closes_at=now() + timedelta(1), deadline_ms=250)
    words = site.words("/get-started")
    assert all(fact in words for fact in ("250 ms in Test league", "300 MB for each seat", "numpy"))
    archive = zipfile.ZipFile(io.BytesIO(site.get("/get-started/python.zip").data))
    assert archive.read("bot.py") == site.get("/get-started/bot.py").data
    assert "src/main.rs" in zipfile.ZipFile(io.BytesIO(site.get("/get-started/rust.zip").data)).namelist()


@pytest.mark.parametrize("notebook", [b'{\n "cells": [], "nbformat": 4}', b'{"nbformat":4,"cells":[]}'])
def test_a_notebook_is_refused_with_the_way_to_export_it(site, notebook):
    site.team("a")
    assert (
        "export it as a Python file"
        in site.call("POST", "/bots?name=a", who="a", status=400, data=notebook)["error"]
    )
