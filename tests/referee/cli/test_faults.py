"""From a fault to its cause: tracebacks, marks in the log, and `--debug`."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.mock_bot import http
from tests.running import PIKK, bot_file, eventually, free_port, need, pikk, records

pytestmark = pytest.mark.slow

QUICK = ("--players", 2, "--rule", "max_hands=2", "--seed", "faults", "--workers", 1, "--deadline-ms", 20_000)
CLUMSY = """
def bid(decision):
    print("thinking about hand", decision.hand_number)
    return {1: 3}[decision.hand_number]

def play(decision):
    if len(decision.tricks) == 4 and decision.hand_number == 1:
        return decision.cards[99]
    return decision.legal[0]
"""


@pytest.fixture
def clumsy(tmp_path):
    (tmp_path / "clumsy.py").write_text(CLUMSY)
    return tmp_path / "clumsy.py"


def test_a_duel_with_no_folder_shows_each_cause_once_and_its_commands_repeat_it(clumsy):
    need(shutil.which("curl"), "curl")
    done = pikk("duel", clumsy, "random", "--max-games", 4, *QUICK, "--json")
    assert json.loads(done.stdout)["games"] == 4
    assert "clumsy made 8 faults." in done.stderr
    assert re.findall(r"\| (\w+Error)", done.stderr) == ["IndexError", "KeyError"]
    assert re.findall(r"thinking about hand (\d)", done.stderr) == ["2"]
    assert "kit.py" not in done.stderr

    port = str(free_port())
    start, curl = (re.search(rf"(?m)^ +({word}.*)", done.stderr)[1] for word in (r"\(cd ", "curl "))
    start, curl = start.replace("=8080", f"={port}"), curl.replace(":8080", f":{port}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(start, shell=True, start_new_session=True, **pipes) as bot:
        try:
            assert "listening" in bot.stdout.readline()
            subprocess.run(curl, shell=True, check=True, capture_output=True)
        finally:
            os.killpg(bot.pid, signal.SIGKILL)
        assert "IndexError" in bot.stderr.read()


def test_a_leagues_log_marks_output_with_the_game_and_move_of_the_record(clumsy, tmp_path):
    arguments = "league", clumsy, "random", "--sets", 2, *QUICK, "--out", tmp_path / "out"
    assert "KeyError: 2" in pikk(*arguments).stdout
    log = (tmp_path / "out/logs/clumsy.log").read_text()
    faults = [(game["id"], fault) for game in records(tmp_path / "out") for fault in game["faults"]]
    assert len(faults) == 8
    for game, fault in faults:
        place = f"game {game}, seat {fault['seat']}, hand {fault['hand_number']}, move {fault['move']}"
        begins = "bid]\nthinking about hand 2\n" if fault["hand_number"] == 2 else "play]\n"
        assert f"[In {place}: {begins}Traceback" in log
        assert f"[A fault in {place}: the reply had status 500" in log
    assert "KeyError: 2" in pikk(*arguments).stdout  # a finished league says it again


def test_a_bot_with_its_own_server_gets_its_games_marked_and_its_last_words_shown(tmp_path):
    body = """
        def script(call):
            print("seen", call.body["game"], flush=True)
            if call.body["hand_number"] == 2 and call.body["bids"][call.body["seat"]] is None and call.body["cards"][12:] and "offer" not in call.body:
                print("\\x1b[2Jgoodbye", end="", flush=True)
                os._exit(3)
        serve(script)
    """
    done = pikk(
        "league", bot_file(tmp_path / "own.py", body), "random", "--sets", 1, *QUICK, "--out", tmp_path
    )
    assert "exited with status 3" in done.stdout
    assert done.stdout.count("[2Jgoodbye") == 1
    assert "\x1b" not in done.stdout
    log = (tmp_path / "logs/own.log").read_text()
    for game in records(tmp_path):
        seat = game["seats"].index("own")
        assert f"[In game {game['id']}, seat {seat}]\nseen {game['game_ids'][seat]}\n" in log


def test_the_command_for_a_url_leaves_out_its_secrets(mock_bot, tmp_path):
    bot = mock_bot(lambda call: http({"bid": 14, "card": "1X", "keep": True}))
    url = bot.url.replace("//", "//me:hush@") + "/?key=hush"
    done = pikk("duel", f"far={url}", "random", "--max-games", 2, *QUICK)
    assert f"curl -sSg {bot.url}/bid" in done.stdout
    assert "hush" not in done.stdout + done.stderr


def test_a_bot_that_fails_as_it_is_imported_is_told_the_line(clumsy):
    clumsy.write_text("import json\njson.loads('')")
    assert f"(in {clumsy}, line 2)" in pikk("duel", clumsy, "random").stderr


def test_check_shows_each_cause_once_and_says_how_to_use_a_breakpoint(clumsy):
    clumsy.write_text(CLUMSY + "def draw(decision):\n    breakpoint()\n    return True")
    done = pikk("check", clumsy, "--deadline-ms", 20_000, "--json")
    assert not json.loads(done.stdout)["passed"]
    assert re.findall(r"\| [\w.]*?(\w+Error|BdbQuit)", done.stderr) == ["IndexError", "KeyError", "BdbQuit"]
    assert "add --debug" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pty")
@pytest.mark.parametrize(
    "command", [["check"], ["duel", "random", "--max-games", 2, "--rule", "max_hands=1"]]
)
def test_a_breakpoint_has_the_terminal_and_no_deadline_under_debug(tmp_path, command):
    (tmp_path / "bot.py").write_text(
        "import os\n"
        "def bid(decision):\n"
        "    if not os.path.exists('stopped'):\n"
        "        os.mkdir('stopped'); breakpoint()\n"
        "    return 3\n"
        "def play(decision): return decision.legal[0]\n"
    )
    ours, theirs = os.openpty()
    # The terminal must be the command's own, as in a shell, or any process could read from it.
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    arguments = [sys.executable, "-c", login, *PIKK, *command, ".", "--debug", "--deadline-ms", 20]
    process = subprocess.Popen([*map(str, arguments)], cwd=tmp_path, stdin=theirs)
    screen = bytearray()

    def shows(words):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return words in screen

    try:
        eventually(lambda: shows(b"(Pdb)"))
        time.sleep(0.5)  # 25 deadlines
        os.write(ours, b"p len(decision.cards) * 100 + decision.deadline_ms\n")
        eventually(lambda: shows(b"1320"))
        os.write(ours, b"c\n")
        eventually(lambda: shows(b"") and process.poll() is not None)
        assert (process.returncode, shows(b"timeout"), shows(b"WARN")) == (0, False, False), screen.decode()
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
