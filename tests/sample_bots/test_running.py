"""A bot's file under the launcher, which is how the referee and a site start it."""

import json
import subprocess
import sys
import venv
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from random import Random

import msgspec
import pytest

from protocol.messages import LastFault
from protocol.rules import Rules
from referee.game import deals
from referee.game.game import Game
from referee.game.views import decision_of
from sample_bots.marks import move_number
from tests.running import ROOT, eventually, free_port

pytestmark = pytest.mark.slow

LAUNCHER = ROOT / "sample_bots/launch.py"
PLAY = "\ndef play(decision): return decision.legal[0]\n"
BOT = "def bid(decision): return 3" + PLAY
OWN_SERVER = """
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200); self.end_headers(); self.wfile.write(b'{"bid": 7}')
def main():
    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
MAIN = "if __name__ == '__main__':\n    "


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("bare"), symlinks=sys.platform != "win32")
    return next(folder.glob("*/python.exe"), folder / "bin/python")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder / next(iter(files))


@contextmanager
def started(file, command=(sys.executable, LAUNCHER)):
    """Gives a function that posts to the bot. Its output goes to `output` beside it."""
    port = free_port()

    def post(path, value):
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            try:
                connection.request("POST", path, msgspec.json.encode(value))
            except ConnectionRefusedError:
                assert process.poll() is None, (file.parent / "output").read_text()
                return None
            return json.loads(connection.getresponse().read())

    with (file.parent / "output").open("w") as output:
        settings = {"PORT": str(port), "PYTHONUNBUFFERED": "1"}
        process = subprocess.Popen(
            [*command, file], cwd=file.parent, env=settings, stdout=output, stderr=output
        )
    try:
        yield lambda path, value: eventually(lambda: post(path, value))
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("files", "bid"),
    [
        ({"bot.py": "\ufeff" + BOT.replace("\n", "\r\n")}, 3),
        ({"bot.py": BOT + MAIN + "raise RuntimeError('a training run')"}, 3),
        ({"bot.py": "from parts import *", "parts.py": BOT}, 3),
        ({"random.py": "import random\ndef bid(d): return random.choice([3])" + PLAY}, 3),
        ({"bot.py": "import protocol\ndef bid(d): return protocol.BID" + PLAY, "protocol.py": "BID = 4"}, 4),
        (
            {
                "bot.py": "from protocol.cards import bid" + PLAY,
                "protocol/__init__.py": "",
                "protocol/cards.py": BOT,
            },
            3,
        ),
        ({"bot.py": "from selectors import bid" + PLAY, "selectors.py": BOT}, 3),
        ({"bot.py": "from sample_bots.heuristic import bid, play", "protocol.py": ""}, 0),
        ({"bot.py": BOT + OWN_SERVER + MAIN + "main()"}, 7),
        ({"bot.py": BOT + MAIN + "from src.app.web import main; main()", "src/app/web.py": OWN_SERVER}, 7),
        (
            {
                "a/bot.py": BOT + MAIN + "import sys; sys.path.append('..'); import web; web.run(bid, play)",
                "web.py": OWN_SERVER + "def run(*_): main()",
            },
            7,
        ),
        ({"bot.py": BOT + OWN_SERVER + "import threading; threading.Timer(0.1, main).start()"}, 7),
        ({"bot.py": BOT + MAIN + "from sample_bots.kit import serve; serve(lambda d: 5, play)"}, 5),
    ],
    ids=[
        *("saved on Windows", "main is left out", "imported functions", "named like a module", "protocol.py"),
        *("protocol package", "module that the kit uses", "sample beside protocol.py", "own server"),
        *("server in a module", "server outside the folder", "server on a thread", "kit under main"),
    ],
)
def test_the_kit_serves_a_file_unless_it_serves_itself(tmp_path, position, bare_python, files, bid):
    with started(write(tmp_path, files), (bare_python, LAUNCHER)) as post:
        assert post("/bid", position("KS 2C 3C 4C 5C 6D 7D 8D 9D 3H 4H 5H 6H")) == {"bid": bid}


def test_the_kit_is_imported_by_a_program_that_has_its_own_protocol(tmp_path, position):
    source = "import protocol\nfrom sample_bots.kit import serve\nserve(lambda d: protocol.BID, None)"
    with started(write(tmp_path, {"bot.py": source, "protocol.py": "BID = 4"}), [sys.executable]) as post:
        assert post("/bid", position("2C")) == {"bid": 4}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def bid(decision): return 3", "has no function `play`"),
        ("def bid(): return 3" + PLAY, "`def bid(decision):`"),
        ("def bid(:", "SyntaxError"),
        (BOT + "1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_file_that_is_no_bot_says_why_in_its_last_line(tmp_path, source, words):
    command = [sys.executable, LAUNCHER, write(tmp_path, {"bot.py": source})]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "running.py" in done.stderr) == (1, False)
    assert words in done.stderr.splitlines()[-1]


def test_a_server_that_has_ended_is_not_replaced_by_the_kit(tmp_path):
    file = write(tmp_path, {"bot.py": BOT + OWN_SERVER.replace(".serve_forever()", "") + "main()"})
    assert (
        subprocess.run(
            [sys.executable, LAUNCHER, file], env={"PORT": str(free_port())}, timeout=60
        ).returncode
        == 0
    )


def other_pythons():
    """The oldest and the newest that the kit runs on, of those that pyenv has installed."""
    found = {
        tuple(map(int, path.name.split("."))): path
        for path in Path.home().glob(".pyenv/versions/3.*[0-9]")
        if path.name.replace(".", "").isdecimal()
    }
    usable = [found[version] / "bin/python" for version in sorted(found) if version >= (3, 9)]
    return sorted({*usable[:1], *usable[-1:]})


@pytest.mark.parametrize("python", [None, *other_pythons()], ids=lambda path: path and path.parts[-3])
def test_a_decision_is_the_same_without_msgspec_and_nothing_of_pikks_python_leaks(
    tmp_path, bare_python, python
):
    game = Game(Rules(players=2, floor=-500), partial(deals.shuffle, "s", "1", 2))
    while len(game.history) < 1 or len(game.hand.plays) < 5:
        game.advance(game.turn[2][1 if game.turn[1] == "bid" else 0])
    decision = decision_of(game, game.turn[0], "g", 500)
    decision.last_fault = LastFault("timeout", "late")
    source = """
from importlib.util import find_spec
class Number:
    def item(self): return 2
def bid(d): return Number()
def play(d):
    return [repr(d), d.rules.hand_size, [name for name in ("msgspec", "flask", "referee") if find_spec(name)]]
"""
    sent = msgspec.to_builtins(decision) | {"added_later": 1}
    with started(write(tmp_path, {"bot.py": source}), (python or bare_python, "-S", LAUNCHER)) as post:
        assert post("/play", sent) == {"card": [repr(decision), 13, []]}
        assert post("/bid", sent) == {"bid": 2}
        assert "not a decision" in post("/bid", {"seat": 1})["error"]


def test_numpy_numbers_booleans_and_strings_are_moves(tmp_path, position):
    source = "import numpy as np\nbid = lambda d: np.argmax([0, 1])\nplay = lambda d: np.array(d.legal)[0]\n"
    with started(write(tmp_path, {"bot.py": source + "draw = lambda d: np.int8(1) > 0"})) as post:
        replies = [post(path, position("2C")) for path in ("/bid", "/play", "/draw")]
    assert json.dumps(replies) == '[{"bid": 1}, {"card": "2C"}, {"keep": true}]'


def test_output_is_marked_once_for_each_move_that_prints(tmp_path, position):
    source = "import logging\nlogging.basicConfig()\ndef bid(d):\n    logging.error('a'); print('b', end=''); return 3"
    with started(write(tmp_path, {"bot.py": source + PLAY})) as post:
        for path, hand in ("/bid", 1), ("/play", 2), ("/bid", 3):
            post(path, position("2C", hand_number=hand))
    marked = "[In game test, seat 0, hand {}, move 0: bid]\nERROR:root:a\nb"
    assert (tmp_path / "output").read_text().partition("\n")[2] == f"{marked.format(1)}\n{marked.format(3)}"


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_kit_numbers_moves_as_the_referee_does(players):
    game = Game(Rules(players, max_hands=6, blind_nil=200), partial(deals.shuffle, "s", "1", players))
    choose, asked = Random(1).choice, set()
    while turn := game.turn:
        assert move_number(turn[1], decision_of(game, turn[0], "g", 500)) == game.hand.moves
        asked.add(turn[1])
        game.advance(choose(turn[2]))
    assert "blind" in asked
