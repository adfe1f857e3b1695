import json
import threading

import pytest

from referee.local.contestants import parse_rivals
from tests.mock_bot import http
from tests.running import games_alone, pikk, records, refusal

pytestmark = pytest.mark.slow

QUICK = ("--rule", "max_hands=1", "--seed", "duel", "--deadline-ms", 20_000)


def overbid(call):
    return http({"bid": 13}) if call.endpoint == "bid" else None


def duel(*arguments, **options):
    done = pikk("duel", *arguments, *QUICK, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_stronger_bot_wins_and_its_records_verify_and_resume_in_either_order(mock_bot, tmp_path):
    rash, sound = f"rash={mock_bot(overbid).url}", f"sound={mock_bot().url}"
    result = duel(rash, sound, "--out", tmp_path)
    assert (result["verdict"], result["stopped"], result["decided_by_faults"]) == ("sound", "stronger", False)
    assert result["elo_low"] < result["elo"] < result["elo_high"] < 0
    assert len(records(tmp_path)) == result["games"] == 26
    assert pikk("verify", tmp_path / "games.jsonl").returncode == 0
    again = duel(sound, rash, "--out", tmp_path)
    assert (again["verdict"], again["games"], again["elo"]) == ("sound", 26, -result["elo"])


def test_a_bot_is_level_with_itself_and_nothing_is_left_behind(tmp_path):
    result = duel(
        "heuristic", "heuristic", "--players", 2, "--margin", 200, "--workers", 1,
        cwd=tmp_path, env={"TMPDIR": str(tmp_path)},
    )  # fmt: skip
    assert (result["verdict"], result["stopped"], result["elo"]) == (None, "level", 0)
    assert result["bots"] == ["heuristic-1", "heuristic-2"]
    assert list(tmp_path.iterdir()) == []


def test_sets_count_in_order_even_when_the_first_ends_last(mock_bot, tmp_path):
    def play(script, concurrency, out):
        bots = (
            f"{name}={mock_bot(s, concurrency=concurrency).url}"
            for name, s in (("a", script), ("b", overbid))
        )
        return duel(*bots, "--max-games", 8, "--workers", 1, "--out", out), records(out)

    result, games = play(lambda call: None, 1, tmp_path / "in turn")
    others_done, last_calls = threading.Event(), set()
    first, last = games[0]["game_ids"], games[-1]["game_ids"]

    def hold_the_first_set(call):
        if call.body["game"] in first:
            others_done.wait(15)
        elif call.body["game"] in last and len(call.body["cards"]) <= 6:
            last_calls.add(call.number)
            threading.Timer(0.3, others_done.set).start()

    held_result, held_games = play(hold_the_first_set, 4, tmp_path / "at once")
    assert last_calls and (result["stopped"], result["games"]) == ("max_games", 8)
    assert held_result == result
    assert list(games_alone(held_games).items()) == list(games_alone(games).items())


def test_a_duel_that_faults_decided_says_so(mock_bot):
    broken = mock_bot(lambda call: http({"card": "??"}) if call.endpoint == "play" else None)
    done = pikk("duel", f"sound={mock_bot().url}", f"broken={broken.url}", *QUICK)
    assert "sound is stronger than broken." in done.stdout
    assert "Warning: faults decided this." in done.stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--players", 3], "two sides"), (["--margin", "nan"], "--margin"), (["--max-games", 1], "--max-games")],
)
def test_a_duel_that_cannot_be_played_is_refused_in_a_sentence(options, words):
    assert words in refusal(pikk("duel", "random", "heuristic", *options))


@pytest.mark.parametrize("bot", ["random", "http://127.0.0.1:9", "x" * 64 + "=random"])
def test_namesakes_are_numbered(bot):
    one, other = parse_rivals(bot, bot)
    assert (one.name[-2:], other.name[-2:]) == ("-1", "-2")
    assert len(one.name) <= 64 and not one.name_from_url
