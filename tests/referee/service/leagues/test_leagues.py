import csv
import json
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.mock_bot import http
from tests.running import eventually, pikk
from tests.serving import ORGANISER


def waits(seconds):
    return lambda call: time.sleep(seconds)


def bids(number):
    return lambda call: http({"bid": number}) if call.endpoint == "bid" else None


def games_of(site, league):
    return [
        json.loads(line) for line in site.call("GET", f"/leagues/{league}/games.jsonl").content.splitlines()
    ]


@pytest.fixture
def site(serve):
    return serve("--workers", 2)


@pytest.fixture
def enter(site, mock_bot):
    def enter(names, *script):
        for name in names:
            site.bot(name, url=mock_bot(*script, keep_calls=False).url)
        return list(names)

    return enter


def test_the_same_name_makes_version_2_and_a_running_league_keeps_version_1(site, mock_bot, enter):
    gate = threading.Event()
    old = mock_bot(bids(2))
    site.bot("a", url=old.url)
    old.script = lambda call: gate.wait(30) and bids(2)(call)
    league = site.league(["a", *enter("b")], sets=3, deadline_ms=60000)
    assert site.bot("a", url=mock_bot(bids(5)).url)["version"] == 2
    gate.set()
    assert [entry["version"] for entry in site.finished(league)["entries"]] == [1, 1]
    assert {
        hand["bids"][game["seats"].index("a")] for game in games_of(site, league) for hand in game["hands"]
    } == {2}


def test_a_faulty_bot_is_rejected_with_the_reason_and_cannot_play(site, mock_bot, enter):
    site.post("/bots", {"name": "bad", "url": mock_bot(bids(14)).url})
    verdict = site.verdict("bad")
    assert (verdict["status"], "bid 14" in verdict["reason"]) == ("rejected", True)
    refused = site.call("POST", "/leagues", {"name": "L", "bots": ["bad", *enter("b")]})
    assert (refused.status_code, "qualifying" in refused.json()["error"]) == (409, True)


def test_an_open_league_takes_one_entry_a_team_and_starts_at_its_closing_time(site, enter):
    one, other = site.team("One"), site.team("Other")
    for name in ("a", "spare"):
        site.bot(name, one, sample="heuristic")
    assert site.call("POST", "/bots", {"name": "A", "sample": "random"}, other).status_code == 403
    closing = (datetime.now(UTC) + timedelta(seconds=2)).isoformat()
    league = site.league(None, closes_at=closing, samples=["random"], rules={"players": 2, "max_hands": 2})
    tries = [("a", other), ("a", one), ("spare", one)]
    assert [site.call("POST", f"/leagues/{league}/entries", {"bot": b}, t).ok for b, t in tries] == [
        False,
        True,
        False,
    ]
    site.post("/bots", {"name": "a", "sample": "heuristic"}, one)
    entries = site.finished(league)["entries"]
    assert [(entry["name"], entry["version"]) for entry in entries] == [("a", 2), ("random (sample)", 1)]
    assert site.call("DELETE", f"/leagues/{league}/entries/a", token=one).status_code == 403


def test_the_organisers_csv_has_what_marking_needs_and_nobody_elses_does(site):
    [team] = site.call(
        "POST", "/teams/roster", data="Team;Student no.\r\nÁrvíztűrő;=007\r\n".encode()
    ).json()["created"]
    site.bot("a", team["token"], sample="heuristic")
    league = site.league(["a"], samples=["random"], rules={"players": 2})
    site.finished(league)

    def first_row(token):
        text = site.call("GET", f"/leagues/{league}/standings.csv", token=token).content.decode("utf-8-sig")
        return next(csv.DictReader(text.splitlines()))

    marks = first_row(ORGANISER)
    assert [marks[key] for key in ("team", "Student no.", "version", "win_rate_vs_random")] == [
        "Árvíztűrő",
        "'=007",
        "1",
        "1.0",
    ]
    assert datetime.fromisoformat(marks["submitted_at"]) < datetime.now(UTC)
    assert list(first_row(team["token"]))[-1] == "faults"


def test_a_league_can_be_paused_resumed_and_cancelled(site, enter):
    league = site.league(enter("ab"), sets=100_000)
    done = lambda: site.get(f"/leagues/{league}")["games_done"]  # noqa: E731

    def standing_still():
        before = done()
        time.sleep(1.2)
        return done() == before and before

    eventually(done)
    site.post(f"/leagues/{league}/pause")
    paused_at = eventually(standing_still)
    site.post(f"/leagues/{league}/resume")
    eventually(lambda: done() > paused_at)
    cancelled = site.post(f"/leagues/{league}/cancel")
    assert standing_still() == cancelled["games_done"] == len(games_of(site, league))
    assert site.call("POST", f"/leagues/{league}/resume").status_code == 409


def test_sets_added_after_the_end_come_from_a_new_seed(site, enter, tmp_path):
    league = site.league(enter("abc"))
    site.finished(league)
    running = site.post(f"/leagues/{league}/sets", {"sets": 2})
    assert running["games_total"] == 18
    seeds = site.finished(league)["seeds"]
    games = games_of(site, league)
    assert Counter(game["origin"]["seed_hash"] for game in games) == {
        seeds[0]["hash"]: 6,
        seeds[1]["hash"]: 12,
    }
    (tmp_path / "games.jsonl").write_text("\n".join(map(json.dumps, games)))
    assert (
        pikk("verify", tmp_path / "games.jsonl", *(f"--seed={seed['seed']}" for seed in seeds)).returncode
        == 0
    )
    assert [point["round"] for point in site.get(f"/leagues/{league}/history")["history"]] == list(
        range(1, 10)
    )


def test_a_public_seed_is_not_used_again_where_a_team_could_cheat(site, enter, mock_bot):
    bots = enter("ab")
    site.finished(site.league(bots, seed="final"))
    site.team("One")
    site.bot("theirs", url=mock_bot().url, team="One")
    refused = site.call("POST", "/leagues", {"name": "L", "bots": ["a", "theirs"], "seed": "final"})
    assert (refused.status_code, "has this seed" in refused.json()["error"]) == (409, True)
    site.league(bots, seed="final")


def test_a_time_budget_ends_on_a_whole_round(site, enter):
    league = site.league(enter("abcd"), sets=100_000, budget_seconds=3)
    ended = site.finished(league)
    rounds = Counter(game["origin"]["round"] for game in games_of(site, league))
    assert rounds == dict.fromkeys(range(1, ended["rounds_done"] + 1), 4)
    assert ended["games_done"] == ended["games_total"] == rounds.total() > 4


@pytest.mark.parametrize("ended", [False, True])
def test_a_withdrawal_takes_a_bots_games_out(site, enter, ended):
    league = site.league(enter("abc", waits(0.001)), sets=4)
    site.finished(league) if ended else eventually(lambda: site.get(f"/leagues/{league}")["games_done"] >= 6)
    assert site.call("DELETE", f"/leagues/{league}/entries/b").ok
    after = site.finished(league)
    table = site.get(f"/leagues/{league}/standings")["standings"]
    assert {row["name"]: row["games"] for row in table} == {"a": 8, "c": 8}
    assert after["games_done"] == after["games_total"] == len(games_of(site, league)) == 8
    assert {name for point in site.get(f"/leagues/{league}/history")["history"] for name in point["elo"]} == {
        "a",
        "c",
    }


def test_a_ladder_repeats_with_the_newest_versions_and_a_fresh_seed(site, enter):
    enter("ab")
    ladder = site.post(
        "/ladders", {"name": "Practice", "every_seconds": 1, "sets": 1, "rules": {"max_hands": 1}}
    )["id"]

    def placed(version):
        return [
            s
            for s in site.get("/bots/a/leagues")["items"]
            if s["version"] == version and s["status"] == "finished"
        ]

    first = eventually(lambda: placed(1))[0]
    enter("ac")
    second = eventually(lambda: placed(2))[0]
    assert (first["ladder"], first["rank"] > 0, second["elo"] > 0) == (ladder, True, True)
    assert len({site.get(f"/leagues/{run['league']}")["seeds"][0]["hash"] for run in (first, second)}) == 2
    eventually(lambda: len(site.get(f"/leagues/{site.get(f'/ladders/{ladder}')['latest']}")["entries"]) == 3)


def test_a_long_league_holds_up_neither_another_league_nor_a_qualifying_game(serve, mock_bot):
    site = serve("--workers", 1)
    for name in "ab":
        site.bot(name, sample="heuristic")
    long = site.league(["a", "b"], sets=100_000, rules={"players": 2})
    eventually(lambda: site.get(f"/leagues/{long}")["games_done"])
    for name in "cd":
        site.bot(name, url=mock_bot().url)
    site.bot("e", sample="random")
    site.finished(site.league(["c", "d"], sets=2))
    assert site.get(f"/leagues/{long}")["status"] == "running"
    assert not any(row["faults"] for row in site.get(f"/leagues/{long}/standings")["standings"])


def test_qualifying_keeps_within_the_concurrency_that_a_league_is_using(site, mock_bot, enter):
    shared = mock_bot(waits(0.001), keep_calls=False)
    site.bot("a", url=shared.url)
    league = site.league(["a", *enter("b")], sets=100_000)
    eventually(lambda: site.get(f"/leagues/{league}")["games_done"])
    site.bot("a", url=shared.url)
    assert shared.most_open == 1


def test_a_team_may_give_a_url_only_on_a_listed_host(site, mock_bot, enter):
    team, bot = site.team("One"), mock_bot()
    submit = lambda url: site.call("POST", "/bots", {"name": "a", "url": url}, team).status_code  # noqa: E731
    assert submit(bot.url) == 403
    site.call("PATCH", "/options", {"allowed_hosts": ["127.0.0.2"]})
    assert [
        submit(bot.url.replace("127.0.0.1", host))
        for host in ("127.0.0.1", "localhost", "127.0.0.2@localhost")
    ] == [403] * 3
    assert bot.calls == []
    site.call("PATCH", "/options", {"allowed_hosts": ["localhost"]})
    site.bot("a", team, url=bot.url)

    site.call("PATCH", "/options", {"allowed_hosts": []})
    bot.calls.clear()
    league = site.league(["a", *enter("b")])
    site.finished(league)
    assert bot.calls == []
    assert "organiser has listed" in site.get(f"/leagues/{league}/bots/a/faults")["items"][0]["detail"]
