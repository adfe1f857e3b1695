import pickle
import socket
import sys
from pathlib import Path

import pytest

import protocol
from sample_bots.bot import keep_spades_aces_and_kings
from sample_bots.loading import LoadError, StartsServer, load_bot

PLAY = "\ndef play(decision): return 'AS'\n"
BOT = "def bid(decision): return 3" + PLAY


def folder_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def test_two_functions_are_a_bot_and_the_rest_have_defaults(tmp_path):
    bot = load_bot(folder_of(tmp_path, {"my bot.py": BOT + "def blind(decision): return True"}) / "my bot.py")
    assert (bot.bid(None), bot.play(None), bot.blind(None)) == (3, "AS", True)
    assert bot.draw is keep_spades_aces_and_kings


def test_a_file_saved_on_windows_loads(tmp_path):
    text = ("# Árvíztűrő\n" + BOT).replace("\n", "\r\n").encode("utf-8-sig")
    assert load_bot(folder_of(tmp_path, {"bot.py": text})).bid(None) == 3


@pytest.mark.parametrize(
    ("sibling", "code"),
    [
        ("strategy.py", "import strategy\ndef bid(d): return strategy.BID"),
        ("strategy.py", "def bid(d):\n import strategy\n return strategy.BID"),
        ("protocol.py", "from protocol import BID\nimport sample_bots.heuristic\ndef bid(d): return BID"),
        ("protocol/cards.py", "def bid(d):\n from protocol.cards import BID\n return BID"),
        ("parts/strategy.py", "from parts.strategy import BID\ndef bid(d): return BID"),
        ("statistics.py", "from statistics import BID\ndef bid(d): return BID"),
        ("lib/extra.py", "import sys\nsys.path.append('lib')\nfrom extra import BID\ndef bid(d): return BID"),
    ],
)
def test_each_bot_imports_its_own_siblings(tmp_path, sibling, code):
    path, package = sys.path.copy(), {"protocol/__init__.py": ""} if sibling == "protocol/cards.py" else {}
    bots = [
        load_bot(folder_of(tmp_path / str(bid), {"bot.py": code + PLAY, sibling: f"BID = {bid}", **package}))
        for bid in (4, 5)
    ]
    assert [bot.bid(None) for bot in bots * 2] == [4, 5, 4, 5]
    assert sys.modules["protocol"] is protocol
    assert sys.path == path
    assert not [m for m in sys.modules.copy().values() if str(tmp_path) in str(vars(m).get("__file__"))]


def test_a_bot_loads_a_pickle_of_its_own_class_from_its_own_folder(tmp_path):
    code = "import pickle\nwith open('model.pkl', 'rb') as f: model = pickle.load(f)\ndef bid(d): return model.bid"
    files = {
        "bot.py": code + PLAY,
        "strategy.py": "class Model: bid = 6",
        "model.pkl": b"cstrategy\nModel\n.",
    }
    before = Path.cwd()
    assert load_bot(folder_of(tmp_path, files)).bid(None) == 6
    assert Path.cwd() == before


def test_a_bot_or_a_data_folder_does_not_hide_a_standard_module(tmp_path):
    code = "import random, json\ndef bid(d): return json.loads(str(random.randint(2, 2)))"
    folder_of(tmp_path, {"random.py": code + PLAY, "json/a.json": ""})
    assert load_bot(tmp_path / "random.py").bid(None) == 2


def test_a_pickled_bot_is_a_new_instance_whose_functions_share_their_module(tmp_path):
    code = "seen = []\ndef bid(d): return len(seen)\ndef play(d): seen.append(d)"
    bot = load_bot(folder_of(tmp_path, {"bot.py": code}))
    twin = pickle.loads(pickle.dumps(bot))
    twin.play(None)
    assert (bot.bid(None), twin.bid(None)) == (0, 1)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (PLAY, "has no function `bid`"),
        ("bid = 3" + PLAY, "`bid` must be a plain function"),
        ("def bid(): return 3" + PLAY, "`bid` must be a plain function that begins `def bid.decision."),
        ("async def bid(d): return 3" + PLAY, "`bid` must be a plain function"),
        ("\ndef bid(d) return 3", r"syntax error in .*bot.py, line 2"),
        ("\n\nimport not_installed", "at line 3 .*No module named 'not_installed'"),
        ("raise SystemExit(2)", "at line 1 .*SystemExit: 2"),
        (BOT.encode("utf-16"), "save it again as UTF-8"),
    ],
)
def test_a_file_that_is_no_bot_is_refused_with_the_cause(tmp_path, code, message):
    with pytest.raises(LoadError, match=message):
        load_bot(folder_of(tmp_path, {"bot.py": code}))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LoadError, match=r"Cannot read the bot .*bot\.py"):
        load_bot(tmp_path)


@pytest.mark.parametrize(
    "server",
    [
        "from sample_bots.kit import serve\nserve(bid, play)",
        "from http.server import *\nHTTPServer(('127.0.0.1', 0), BaseHTTPRequestHandler).serve_forever()",
    ],
)
def test_a_file_that_starts_a_server_is_stopped(tmp_path, monkeypatch, server):
    monkeypatch.setenv("HOST", "127.0.0.1")
    monkeypatch.setenv("PORT", "0")
    with pytest.raises(StartsServer, match="__main__"):
        load_bot(folder_of(tmp_path, {"bot.py": BOT + server}))
    socket.create_server(("127.0.0.1", 0)).close()
    guarded = BOT + "if __name__ == '__main__':\n " + server.replace("\n", "\n ")
    assert load_bot(folder_of(tmp_path, {"bot.py": guarded})).bid(None) == 3
