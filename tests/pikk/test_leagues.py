import os
import random
import subprocess
import sys
import threading

import msgspec
import pytest

import pikk
import pikk.leagues  # importing rich draws a random number
from referee.game.verify import check_play

FIRST = pikk.Bot(lambda decision: 3, lambda decision: decision.legal[0])
STATEFUL = """
import random, numpy
own, seats = random.Random(1), set()
def bid(decision):
    seats.add(decision.seat)
    assert len(seats) == 1
    return own.randint(1, 2) + numpy.random.randint(3)
def play(decision): return random.choice(decision.legal)
"""


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_league_rates_valid_games_and_leaves_the_random_module_alone(players):
    state = random.getstate()
    league = pikk.league(
        ["random", FIRST, "heuristic"], sets=4, seed="s", workers=1, players=players, max_hands=3
    )
    assert random.getstate() == state
    assert league.standings[0].name == "heuristic"
    assert {row.name: row.games for row in league.standings} == dict.fromkeys(
        ["heuristic", "random", "bot"], 12 if players == 3 else 16
    )
    assert "heuristic" in str(league)
    for record in league.records:
        check_play(record)


@pytest.mark.slow
def test_the_number_of_workers_changes_nothing_even_for_a_bot_with_state(tmp_path):
    (tmp_path / "mine.py").write_text(STATEFUL)
    one, three = (
        pikk.league([tmp_path / "mine.py", FIRST], sets=70, seed="s", workers=n, max_hands=1) for n in (1, 3)
    )
    assert one == three
    assert {row.name: row.faults for row in one.standings} == {"mine": 0, "bot": 0}
    one, two = (
        pikk.duel("heuristic", tmp_path / "mine.py", seed="s", workers=n, max_hands=2) for n in (1, 2)
    )
    assert one == two
    assert (one.verdict, len(one.records)) == ("heuristic", one.result.games)


@pytest.mark.slow
def test_the_same_seed_gives_the_games_of_the_command_line(tmp_path):
    options = [
        "--sets",
        "2",
        "--seed",
        "s",
        "--rule",
        "max_hands=2",
        "--deadline-ms",
        "9000",
        "--out",
        tmp_path,
    ]
    subprocess.run(
        [sys.executable, "-m", "referee", "league", "random", "heuristic", *options],
        check=True,
        capture_output=True,
    )
    theirs = {
        record.id: msgspec.structs.replace(record, reply_times=[]) for record in pikk.read_records(tmp_path)
    }
    ours = pikk.league(["random", "heuristic"], sets=2, seed="s", workers=1, max_hands=2, deadline_ms=9000)
    assert {record.id: record for record in ours.records} == theirs


@pytest.mark.slow
def test_a_script_needs_no_main_guard_even_with_spawn(tmp_path):
    (tmp_path / "script.py").write_text(
        "import multiprocessing, pikk\nmultiprocessing.set_start_method('spawn')\n"
        "def bid(decision): return 3\n"
        "print(len(pikk.league(['random', pikk.Bot(bid, lambda d: d.legal[0])], workers=2, max_hands=1).records))"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("20\n", "")


@pytest.mark.slow
def test_a_bot_that_kills_its_worker_ends_the_league_with_advice():
    with pytest.raises(pikk.PikkError, match="workers=1"):
        pikk.league([pikk.Bot(lambda _: os._exit(1), lambda _: "AS"), "random"], workers=2)


@pytest.mark.parametrize(
    ("bid", "kind", "cause"),
    [
        (lambda _: 1 // 0, "http_error", "ZeroDivisionError"),
        (lambda _: 14, "illegal", "bid 14"),
        (lambda _: None, "malformed", "answered None"),
    ],
)
def test_a_fault_is_scored_and_its_cause_is_shown(bid, kind, cause):
    with pytest.warns(UserWarning, match=f"(?s)The bot broken made faults.*{cause}"):
        league = pikk.league({"broken": pikk.Bot(bid, FIRST.play), "sound": FIRST}, sets=1, workers=1)
    assert [(row.name, row.faults) for row in league.standings] == [("sound", 0), ("broken", 6)]
    assert {fault.kind for record in league.records for fault in record.faults} == {kind}
    check_play(league.records[0])


@pytest.mark.parametrize("edited", ["bot.py", "strategy.py"])
def test_a_bot_whose_file_has_changed_does_not_play_under_its_old_name(tmp_path, edited):
    (tmp_path / "bot.py").write_text("from strategy import *")
    (tmp_path / "strategy.py").write_text(STATEFUL)
    old = pikk.bot(tmp_path)
    (tmp_path / edited).write_text(STATEFUL + "bid = lambda decision: 4")
    with pytest.raises(pikk.BadInput, match=f"{edited} has changed"):
        pikk.duel(old, "random", workers=1)


def test_namesakes_are_numbered_and_equal_bots_get_no_verdict():
    duel = pikk.duel("heuristic", "heuristic", max_games=6, workers=1, max_hands=1)
    assert (duel.result.bots, duel.verdict, duel.result.games) == (["heuristic-1", "heuristic-2"], None, 6)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pikk.league(["random"]), "at least 2 bots"),
        (lambda: pikk.league("random"), "as a list"),
        (lambda: pikk.league(["random", "heuristc"]), "Unknown bot 'heuristc'"),
        (lambda: pikk.league(["random", FIRST], workers=0), "workers must be"),
        (lambda: pikk.league(["random", pikk.Bot(threading.Lock().acquire, FIRST.play)]), "cannot be copied"),
        (lambda: pikk.duel("random", FIRST, players=3), "two sides"),
        (lambda: pikk.duel("random", FIRST, margin=0), "margin must be"),
    ],
)
def test_a_wrong_argument_is_named(call, words):
    with pytest.raises(pikk.BadInput, match=words):
        call()
