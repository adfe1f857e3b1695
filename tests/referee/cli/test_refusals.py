import json
import shutil

import pytest

from protocol.rules import Rules
from referee.errors import BotDown
from referee.hosting import remote
from referee.hosting.conditions import Conditions
from referee.hosting.sources import url_source
from tests.running import ROOT, free_port, pikk, records, refusal

pytestmark = pytest.mark.slow

RECORDS = ROOT / "tests/referee/game/format-1.jsonl"
LINES = RECORDS.read_text("utf-8").splitlines(keepends=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("random heuristc", "Unknown bot 'heuristc'"),
        ("random", "at least 2 bots"),
        ("random heuristic --players 3", "at least 3 bots"),
        ("random RANDOM=heuristic", "Two bots are named"),
        ("random =heuristic", "cannot be blank"),
        ("random missing.py", "missing.py does not exist"),
        ("random htp://x?token=y", "valid http or https address"),
        ("random http://x:port", "valid http or https address"),
        ("--rule targt=300", "did you mean target?"),
        ("--rule target", "KEY=VALUE"),
        ("--rule bag_limit=0", "bag_limit must be a whole number from 1"),
        ("--rule nil_tricks_count=maybe", "true or false"),
        ("--players 5", "from 2 to 4"),
        ("--sets 0", "sets must be"),
        ("--sets many", "not a valid integer"),
        ("--config missing.toml", "missing.toml"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_no_folder(tmp_path, arguments, words):
    assert words in refusal(pikk("league", *arguments.split(), cwd=tmp_path))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"sets = ", "not valid TOML"),
        (b"set = 3", "did you mean sets?"),
        (b"bots = 3", "bots"),
        (b"\xff\xfe", "UTF-8"),
    ],
)
def test_a_damaged_toml_file_is_refused(tmp_path, text, words):
    (tmp_path / "league.toml").write_bytes(text)
    assert words in refusal(pikk("league", "--config", "league.toml", cwd=tmp_path))


def test_a_bot_that_cannot_be_used_stops_the_league_before_any_game(tmp_path, mock_bot):
    good = mock_bot()
    for url, words in [
        (f"http://127.0.0.1:{free_port()}/?token=hunter2", "the connection was refused"),
        (mock_bot(players=[2]).url, "cannot play with 4 players"),
        (mock_bot(protocol=2).url, "protocol"),
    ]:
        message = refusal(pikk("league", good.url, f"bad={url}", "--startup-seconds", 1, "--out", tmp_path))
        assert "bad at http://127.0.0.1" in message
        assert words in message
        assert "hunter2" not in message
    assert (good.decisions, records(tmp_path)) == (0, [])


def test_localhost_is_explained_when_the_referee_is_in_a_container(monkeypatch, tmp_path):
    monkeypatch.setattr(remote, "_CONTAINER_MARKS", [tmp_path])
    with pytest.raises(BotDown, match="localhost is that container"):
        remote.greet_url(url_source(f"http://localhost:{free_port()}"), Conditions(Rules(), 500, 0.2))


@pytest.mark.parametrize("command", ["rate", "verify"])
def test_a_damaged_records_file_is_refused_by_its_line(tmp_path, command):
    path = tmp_path / "games.jsonl"
    path.write_bytes("".join(LINES[:2]).encode()[:-50])
    assert "Line 2" in refusal(pikk(command, path))


@pytest.mark.parametrize("command", ["rate", "verify"])
def test_records_saved_on_windows_read_the_same(tmp_path, command):
    path = tmp_path / "games.jsonl"
    path.write_text("".join(LINES[:2]))
    clean = pikk(command, path).stdout
    path.write_text("\n".join(LINES[:2]), encoding="utf-8-sig", newline="\r\n")
    done = pikk(command, path)
    assert (done.returncode, done.stdout) == (0, clean)


def test_rate_needs_only_the_set_the_seats_and_the_places(tmp_path):
    game = {"set": "1", "seats": ["a", "b"], "result": {"places": [2, 1]}}
    (tmp_path / "games.jsonl").write_text(json.dumps(game))
    assert json.loads(pikk("rate", tmp_path / "games.jsonl", "--json").stdout)["standings"][0]["name"] == "b"


def test_verify_names_a_game_that_the_seed_does_not_give(tmp_path):
    done = pikk("verify", shutil.copy(RECORDS, tmp_path), "--seed", "not the seed")
    assert done.returncode == 1
    assert json.loads(RECORDS.read_text("utf-8").split("\n")[0])["id"] in done.stdout
