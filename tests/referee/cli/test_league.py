import csv
import json
import signal
import threading
import time
from collections import Counter

import psutil
import pytest

from protocol.validation import problem
from tests.mock_bot import http
from tests.running import PATIENT, SHORT, eventually, games_alone, league, pikk, records, refusal, start_pikk

pytestmark = pytest.mark.slow


def test_the_sample_bots_play_a_league_that_verifies_and_rates_the_same(tmp_path):
    done = pikk("league", "random", "Árvíztűrő=heuristic", "--sets", 2, "--json", cwd=tmp_path)
    out = tmp_path / "pikk-league"
    table = json.loads(done.stdout)["standings"]
    assert [(row["name"], row["wins"], row["faults"]) for row in table] == [
        ("Árvíztűrő", 4, 0),
        ("random", 0, 0),
    ]
    assert "4 of 4 games" in done.stderr
    assert json.loads((out / "standings.json").read_bytes())["standings"] == table
    assert (
        next(csv.DictReader((out / "standings.csv").read_text("utf-8-sig").splitlines()))["name"]
        == "Árvíztűrő"
    )
    assert "Árvíztűrő" in (out / "index.html").read_text("utf-8")
    assert [problem("record", game) for game in records(out)] == [None] * 4
    assert "dealt from the seed" in pikk("verify", out / "games.jsonl").stdout
    rated = json.loads(pikk("rate", out / "games.jsonl", "--json").stdout)["standings"]
    assert [row["elo"] for row in rated] == [row["elo"] for row in table]


@pytest.mark.parametrize(("players", "bots", "games"), [(2, 3, 3 * 2), (3, 4, 4 * 3), (4, 5, 10 * 2)])
def test_the_games_do_not_depend_on_the_workers(tmp_path, mock_bot, players, bots, games):
    urls = [f"bot{index}={mock_bot(concurrency=3).url}" for index in range(bots)]
    options = [*urls, "--players", players, "--sets", 3, "--seed", "s", *SHORT, *PATIENT]
    alone = league(tmp_path / "one", *options, "--workers", 1)
    assert len(alone) == 3 * games
    assert games_alone(alone) == games_alone(league(tmp_path / "three", *options, "--workers", 3))


def test_a_bot_never_has_more_requests_open_than_its_concurrency(tmp_path, mock_bot):
    shared = mock_bot(lambda call: time.sleep(0.001), concurrency=2)
    others = [f"{name}={mock_bot(concurrency=8).url}" for name in "cd"]
    league(tmp_path, f"a={shared.url}", f"b={shared.url}/", *others, "--sets", 4, "--workers", 4, *SHORT)
    assert shared.most_open == 2


def test_no_request_or_public_file_holds_a_secret(tmp_path, mock_bot):
    bot = mock_bot(name="own name")
    games = league(tmp_path, f"{bot.url}/?token=hunter2", f"rival={mock_bot().url}", "--sets", 1, *SHORT)
    seed = json.loads((tmp_path / "league.json").read_text())["seed"]
    assert len(seed) == 64
    assert set(games[0]["seats"]) == {"own name", "rival"}
    sent = json.dumps([call.body for call in bot.calls])
    assert seed not in sent
    assert "rival" not in sent
    assert all(b"hunter2" not in path.read_bytes() for path in tmp_path.iterdir())
    assert {call.body["game"] for call in bot.calls if call.body} <= {
        i for game in games for i in game["game_ids"]
    }


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_league_that_is_cut_off_resumes_to_the_same_games(tmp_path, mock_bot, stop):
    gate = threading.Event()
    slow = mock_bot(lambda call: gate.wait(60) and None if call.number > 350 else None)
    options = [
        f"a={slow.url}",
        f"b={mock_bot().url}",
        "--sets",
        8,
        "--seed",
        "s",
        "--deadline-ms",
        60000,
        *SHORT,
    ]
    running = start_pikk("league", *options, "--out", tmp_path / "cut")
    eventually(lambda: slow.decisions > 350 and len(records(tmp_path / "cut")) >= 6)
    assert "Another league" in refusal(pikk("league", *options, "--out", tmp_path / "cut"))
    running.send_signal(stop)
    assert "Traceback" not in running.communicate()[1]
    gate.set()
    before = records(tmp_path / "cut")
    resumed = league(tmp_path / "cut", *options)
    assert (resumed[: len(before)], len(resumed)) == (before, 16)
    assert games_alone(resumed) == games_alone(league(tmp_path / "whole", *options))


@pytest.mark.parametrize("lost", ["a game", "half a line", "the line end"])
def test_a_kill_in_the_middle_of_a_set_counts_each_game_once(tmp_path, mock_bot, lost):
    options = [f"a={mock_bot().url}", f"b={mock_bot().url}", "--sets", 2, *SHORT, *PATIENT]
    whole = league(tmp_path, *options)
    lines = (tmp_path / "games.jsonl").read_bytes().splitlines(keepends=True)
    rest = {"a game": b"", "half a line": lines[-1][:500], "the line end": lines[-1][:-1]}[lost]
    (tmp_path / "games.jsonl").write_bytes(b"".join(lines[:-1]) + rest)
    resumed = league(tmp_path, *options)
    assert (len(resumed), games_alone(resumed)) == (4, games_alone(whole))


def test_other_settings_and_damaged_records_are_refused_and_nothing_changes(tmp_path, mock_bot):
    a, b = f"a={mock_bot().url}", f"b={mock_bot().url}"
    options = ["--out", tmp_path, "--sets", 2, *SHORT]
    league(tmp_path, a, b, *options)
    games = tmp_path / "games.jsonl"
    stored = games.read_bytes()
    for change, words in [
        ([a, b, "--rule", "nil=50"], "nil was 100, not 50"),
        ([a, b, "--seed", "other"], "another seed"),
        ([a, "b=random"], "b has changed"),
        ([a, b, "--sets", 1], "sets was 2, not 1"),
        ([a, "c=random"], "b was in it, and is not now"),
        ([a, b, "--format", "knockout"], "format was round-robin, not knockout"),
    ]:
        assert words in refusal(pikk("league", *options, *change))
    assert games.read_bytes() == stored
    for damaged, words in [
        (b"oops\n" + stored, "Line 1"),
        (stored.partition(b"\n")[2], "2 games"),
        (stored * 2, "repeated"),
    ]:
        games.write_bytes(damaged)
        assert words in refusal(pikk("league", a, b, *options))
        assert games.read_bytes() == damaged


def test_a_paused_referee_times_nobody_out(tmp_path, mock_bot):
    bots = [mock_bot(concurrency=4, keep_calls=False) for _ in "ab"]
    running = start_pikk(
        "league",
        *(b.url for b in bots),
        "--sets",
        12,
        "--deadline-ms",
        300,
        "--rule",
        "max_hands=12",
        "--out",
        tmp_path,
    )
    eventually(lambda: bots[0].decisions)
    for _ in range(3):
        referee = [psutil.Process(running.pid), *psutil.Process(running.pid).children()]
        for action in (psutil.Process.suspend, psutil.Process.resume):
            time.sleep(0.6 if action is psutil.Process.resume else 0.05)
            for process in referee:
                action(process)
    running.communicate()
    games = records(tmp_path)
    assert [game["faults"] for game in games] == [[]] * 24
    assert max(seat["max_ms"] for game in games for seat in game["reply_times"]) < 600


def test_a_killed_worker_changes_no_result(tmp_path, mock_bot):
    def kill_the_worker(call):
        if call.number == 100:
            psutil.Process(running.pid).children()[0].kill()

    options = [
        f"a={mock_bot(kill_the_worker).url}",
        f"b={mock_bot().url}",
        "--sets",
        3,
        "--seed",
        "s",
        *SHORT,
        *PATIENT,
    ]
    running = start_pikk("league", *options, "--workers", 1, "--out", tmp_path / "hit")
    running.communicate()
    assert games_alone(records(tmp_path / "hit")) == games_alone(league(tmp_path / "calm", *options))


def test_a_short_outage_costs_one_set(tmp_path, mock_bot):
    def go_away(call):
        if call.number == 1:
            flaky.stop()
            threading.Timer(1.5, flaky.start).start()

    flaky = mock_bot(go_away, concurrency=4)
    games = league(tmp_path, f"a={flaky.url}", f"b={mock_bot(concurrency=4).url}", "--sets", 6, *SHORT)
    assert Counter(game["result"]["reason"] for game in games) == {"forfeit": 2, "max_hands": 10}


@pytest.mark.parametrize("players", [3, 4])
def test_after_two_silent_sets_the_match_is_forfeited_without_calls(tmp_path, mock_bot, players):
    broken = mock_bot(lambda call: http({}))
    others = [f"{name}={mock_bot().url}" for name in "bc"[: 5 - players]]
    games = league(tmp_path, f"a={broken.url}", *others, "--players", players, "--sets", 6, *SHORT)
    sides = len(others) + 1
    assert (broken.decisions, len(games)) == (2 * sides * 3, 6 * sides)
    assert all(game["result"]["places"][game["seats"].index("a")] == sides for game in games)
    assert pikk("verify", tmp_path / "games.jsonl").returncode == 0


def test_a_toml_file_gives_the_settings_and_the_command_line_wins(tmp_path, mock_bot):
    text = f'players = 2\nsets = 5\nout = "here"\nbots = ["a={mock_bot().url}", "b={mock_bot().url}"]\n[rules]\nmax_hands = 1\n'
    (tmp_path / "league.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert pikk("league", "--config", tmp_path / "league.toml", "--sets", 1).returncode == 0
    assert [(len(game["seats"]), len(game["hands"])) for game in records(tmp_path / "here")] == [(2, 1)] * 2


def test_two_logins_at_one_url_are_two_bots(tmp_path, mock_bot):
    bot = mock_bot(
        lambda call: (
            http({"bid": 2 if call.headers["authorization"] == "Basic YTp4" else 4})
            if call.endpoint == "bid"
            else None
        )
    )
    games = league(
        tmp_path, *(f"{name}={bot.url.replace('//', f'//{name}:x@')}" for name in "ab"), "--sets", 1, *SHORT
    )
    assert {pair for game in games for pair in zip(game["seats"], game["hands"][0]["bids"])} == {
        ("a", 2),
        ("b", 4),
    }
