"""A league in play: pauses, cancels, withdrawals, absent bots and damaged uploads."""

import csv
from collections import Counter
from concurrent.futures import Future

import pytest
from sqlalchemy.exc import OperationalError

from referee.errors import Conflict
from referee.hosting.sources import sample_source
from referee.league.batch import Outcome
from referee.service.leagues import entries, growing, organising, running_league
from referee.service.results import queries
from tests.league_site import DAMAGED, LeagueSite, league_site  # noqa: F401


def long_batch(site):
    """Plays on until a batch of several sets is out."""
    jobs = site.executor.jobs.values()
    site.play_until(lambda: any(len(job.waiting) > 2 for job in jobs))
    return max(jobs, key=lambda job: len(job.waiting))


def table(site, league):
    return {row["name"]: row for row in site.api(f"/leagues/{league}/standings")["standings"]}


def test_a_pause_stops_play_within_one_set_and_keeps_that_set(site):
    league = site.league(site.bots("ab"), sets=30)
    long_batch(site)
    before, in_play = site.view(league).games_done, len(site.executor.jobs)
    site.do(organising.pause, league)
    site.step()
    site.executor.play_all()
    site.step()
    assert (site.view(league).games_done, site.executor.jobs) == (before + 2 * in_play, {})
    site.do(organising.resume, league)
    assert site.play_out(league).games_done == len(site.games(league)) == 60


def test_a_withdrawal_stops_that_bots_play_within_one_set(site):
    league = site.league(site.bots("abc"), sets=40)
    job = long_batch(site)
    site.do(entries.withdraw, league, job.called[0])
    site.step()
    site.play_set(job)
    assert job.waiting and job.batch.id not in site.executor.jobs


def test_a_cancel_keeps_every_finished_set_and_deals_nothing_more(site):
    league = site.league(site.bots("ab"), sets=30)
    job = long_batch(site)
    before = site.view(league).games_done
    site.play_set(job)
    site.step(0)  # this set is now waiting to be stored, and the next to be taken in
    site.play_set(job)
    site.do(organising.cancel, league, patience=0)
    site.step(0)
    assert site.executor.jobs == {}
    assert site.view(league).games_done == len(site.games(league)) == before + 4
    assert table(site, league)["a"]["games"] == before + 4
    with pytest.raises(Conflict, match="is cancelled, so it cannot be resumed"):
        site.do(organising.resume, league)


def test_a_time_budget_ends_on_a_whole_round(site):
    league = site.league(site.bots("abcd"), sets=100_000, budget_seconds=8)
    ended = site.play_out(league)
    rounds = Counter(game["origin"]["round"] for game in site.games(league))
    assert rounds == dict.fromkeys(range(1, ended.rounds_done + 1), 4)
    assert ended.games_done == ended.games_total == rounds.total() > 4


@pytest.mark.parametrize("ended", [False, True])
def test_after_a_withdrawal_everything_counts_the_games_of_the_standings(site, ended):
    yardstick = site.bot("c", source=sample_source("random"))
    league = site.league([*site.bots("ab"), yardstick], sets=4)
    site.play_until(lambda: site.executor.jobs)
    site.play_until(lambda: any(job.called == ["a", "b"] for job in site.executor.jobs.values()))
    site.executor.play_set(next(j for j in site.executor.jobs.values() if j.called == ["a", "b"]), ["a"])
    site.play_out(league) if ended else site.play_until(lambda: site.view(league).games_done >= 10)
    site.results.update()
    at = f"/leagues/{league}"
    assert site.api(f"{at}/bots/a/faults")["items"]

    site.do(entries.withdraw, league, "b")
    view = site.play_out(league)
    assert view.games_done == view.games_total == len(site.games(league)) == 8
    assert {name: (row["games"], row["faults"]) for name, row in table(site, league).items()} == {
        "a": (8, 0),
        "c": (8, 0),
    }
    statistics = site.api(f"{at}/bots/a/statistics")
    assert (statistics["games"], statistics["hands"], statistics["faults"]) == (8, 8, {})
    assert site.api(f"{at}/bots/a/faults")["items"] == []
    assert len(site.api(f"{at}/sets?bot=a")["items"]) == 4
    assert 2 * len(site.api(f"{at}/sets?bot=b")["items"]) == site.api(f"{at}/bots/b/statistics")["games"] > 0
    assert {name for point in site.api(f"{at}/history")["history"] for name in point["elo"]} == {"a", "c"}
    marks = csv.DictReader(site.get(f"/api/v1{at}/standings.csv", "organiser").text.splitlines())
    assert sorted((row["name"], row["games"]) for row in marks) == [("a", "8"), ("c", "8")]


def test_no_old_statistics_are_shown_during_a_recount_and_it_outlasts_a_crash(site, monkeypatch):
    league = site.league(site.bots("abc"))
    site.play_out(league)
    monkeypatch.setattr(entries, "wait_for_recount", lambda *_, **__: False)
    monkeypatch.setattr(queries, "wait_for_recount", lambda *_, **__: False)
    site.do(entries.withdraw, league, "b")
    with pytest.raises(Conflict, match="being counted again"):
        site.do(queries.get_statistics, league, "a")
    assert "being counted again" in site.words("/bots/a")
    site.restart(crash=True)
    assert site.api(f"/leagues/{league}/bots/a/statistics")["games"] == 2


def test_only_its_team_and_the_organiser_are_told_why_a_bot_is_absent_also_after_a_restart(site):
    league = site.league(site.bots("abcde"), sets=2)
    site.down = {"a"}
    site.play_until(lambda: site.view(league).entries[0].absent)
    site.restart(crash=True)
    site.play_out(league)
    at = f"/leagues/{league}"
    for who in ("a", "organiser", "b", None):
        told = who in ("a", "organiser")
        assert ("printed <b>a secret</b>" in (site.api(at, who)["entries"][0]["absent"] or "")) == told
        for page in (at, "/bots/a", "/api/v1/bots/a/leagues"):
            assert ("a secret" in site.get(page, who).text) == told, (page, who)
        assert "printed <b>a secret</b>" in site.words(at, who) or not told
        assert "a secret" not in site.get(f"/live{at}", who).text
    assert "It forfeited 16 games by absence" in site.words("/bots/a")
    assert "Forfeit by absence" in site.words(f"{at}/games?bot=a")


def test_forfeits_by_absence_move_no_other_rating(site):
    league = site.league(site.bots("abcd"), sets=6)
    site.play_until(lambda: site.view(league).games_done >= 12)
    site.down = {"a"}
    site.play_out(league)
    forfeited = sum(bool(game["absent"]) for game in site.games(league))
    assert {name: row["forfeits"] for name, row in table(site, league).items()} == {
        "a": forfeited,
        "b": 0,
        "c": 0,
        "d": 0,
    }
    assert forfeited and len({table(site, league)[name]["elo"] for name in "bcd"}) == 1


def test_standings_rows_name_the_team_and_mark_the_samples(site):
    league = site.league([site.bot("a", "Aces"), site.bot("b", source=sample_source("random"))], sets=2)
    site.play_out(league)
    rows = table(site, league)
    assert [(rows[n]["team"], rows[n]["sample"], rows[n]["provisional"]) for n in "ab"] == [
        ("Aces", False, False),
        (None, True, False),
    ]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("remedy", ["restore", "withdraw"])
def test_a_damaged_upload_is_named_at_once_blames_nobody_and_holds_up_only_its_own_games(
    site, remedy, restart
):
    league = site.league(site.bots("abc"), sets=10)
    site.damaged = {"b"}
    site.play_until(lambda: site.view(league).note)
    view = site.view(league)
    assert (view.status, f"The bot b cannot play. {DAMAGED}" in view.note) == ("running", True)
    view = site.play_out(league)
    assert (view.status, view.games_done, view.note.count(DAMAGED), "bot b" in view.note) == (
        "paused",
        20,
        1,
        True,
    )
    if restart:
        site.restart()
    if remedy == "restore":
        site.damaged = set()
        site.do(organising.resume, league)
    else:
        site.do(entries.withdraw, league, "b")
    site.play_until(lambda: site.view(league).status == "finished")
    view, games = site.view(league), site.games(league)
    assert (view.note, len(games)) == (None, 60 if remedy == "restore" else 20)
    assert not any(game["faults"] or game["absent"] for game in games)


def test_three_failures_of_the_referee_pause_a_league_with_the_reason(site):
    league = site.league(site.bots("ab"))
    for _ in range(3):
        site.play_until(lambda: site.executor.jobs)
        site.executor.end(*site.executor.jobs.values(), Outcome(failure="Docker does not answer."))
        site.step()
    assert (site.view(league).status, "Docker does not answer." in site.view(league).note) == ("paused", True)
    site.do(organising.resume, league)
    assert (site.play_out(league).status, site.view(league).note) == ("finished", None)


def test_no_league_is_sent_more_batches_while_sets_cannot_be_stored(site, monkeypatch):
    leagues = [site.league(site.bots("ab"), sets=5) for _ in range(2)]
    site.play_until(lambda: site.executor.jobs)

    def full(*_):
        raise OperationalError("", None, OSError("the disk is full"))

    with monkeypatch.context() as patch:
        patch.setattr(running_league, "add_sets", full)
        for _ in range(3):
            site.executor.play_all()
            with pytest.raises(OperationalError):
                site.step()
        assert site.executor.jobs == {}
    assert [site.play_out(league).games_done for league in leagues] == [10, 10]


def test_other_leagues_play_on_while_one_is_being_loaded_or_ended(tmp_path):
    jobs = []

    def later(job):
        jobs.append((job, Future()))
        return jobs[-1][1]

    def run(index):
        job, future = jobs[index]
        future.set_result(job())

    site = LeagueSite(tmp_path, spawn=later)
    first, second = site.league(site.bots("ab")), site.league(["a", "b"])
    site.step()
    run(0)
    site.play_until(lambda: len(jobs) == 3)
    run(1)
    site.play_until(lambda: len(jobs) == 4)
    run(3)
    assert [site.view(league).status for league in (first, second)] == ["running", "finished"]
    site.do(growing.add_sets, first, 1)
    run(2)
    site.play_until(lambda: len(jobs) == 5)
    assert (site.view(first).status, len(site.view(first).seeds)) == ("running", 1)
    site.close()
