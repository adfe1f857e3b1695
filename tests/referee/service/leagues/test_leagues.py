import csv
import json
import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pytest

from referee.report.standings import COLUMNS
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


def test_the_marks_have_what_marking_needs_and_the_standings_do_not(site):
    [team] = site.call(
        "POST", "/teams/roster", data="Team;Student no.\r\nÁrvíztűrő;=007\r\n".encode()
    ).json()["created"]
    site.bot("a", team["token"], sample="heuristic")
    league = site.league(["a"], samples=["random"], rules={"players": 2})
    site.finished(league)

    def first_row(name, token):
        text = site.call("GET", f"/leagues/{league}/{name}", token=token).content.decode("utf-8-sig")
        return next(csv.DictReader(text.splitlines()))

    marks = first_row("marks.csv", ORGANISER)
    assert [marks[key] for key in ("team", "Student no.", "version", "win_rate_vs_random")] == [
        "Árvíztűrő",
        "'=007",
        "1",
        "1.0",
    ]
    assert datetime.fromisoformat(marks["submitted_at"]) < datetime.now(UTC)
    assert tuple(first_row("standings.csv", ORGANISER)) == COLUMNS


def test_the_reply_to_a_cancel_counts_every_game_that_is_kept(site, enter):
    league = site.league(enter("ab"), sets=100_000)
    eventually(lambda: site.get(f"/leagues/{league}")["games_done"])
    cancelled = site.post(f"/leagues/{league}/cancel")
    eventually(lambda: not any(worker["batches"] for worker in site.get("/workers")["workers"]))
    assert cancelled["games_done"] == len(games_of(site, league))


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
