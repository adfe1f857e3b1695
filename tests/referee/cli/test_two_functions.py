"""A file of functions in the commands that are not about leagues."""

import json
from contextlib import closing

import pytest

from protocol.rules import Rules
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.local.play.bot_seats import parse_seats, seat_bots
from referee.table.greeting import practice_game
from tests.running import league, pikk

pytestmark = pytest.mark.slow

FUNCTIONS = """
from protocol.review import MoveValue
TABLE_SIZES = [2]
def bid(decision): return 5
def play(decision): return decision.legal[0]
def review(question, request):
    return [MoveValue(40 * (question == "bid" and move == 9), 0.01) for move in request.moves]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/bot.py").write_text(FUNCTIONS)
    return tmp_path / "mine"


def test_it_takes_a_seat_at_a_persons_table(folder, tmp_path):
    rules = Rules(players=2)
    dealt = practice_game(rules, 500)
    while (turn := dealt.game.turn)[:2] != (1, "bid"):
        dealt.game.advance(turn[2][0])
    with (
        closing(Machine(tmp_path, "owner", 100)) as machine,
        seat_bots(parse_seats([str(folder)], rules), Conditions(rules, 500), machine) as seats,
    ):
        move, _ = seats.move(dealt.game.hand, turn, dealt.views.request(turn), 20_000)
        assert (seats.names, move) == (["mine"], 5)


def test_it_reviews_games_and_keeps_to_its_table_sizes(folder, tmp_path):
    league(
        tmp_path,
        folder,
        "random",
        "--players",
        2,
        "--sets",
        1,
        "--rule",
        "max_hands=1",
        "--deadline-ms",
        20_000,
    )
    done = pikk("review", tmp_path / "games.jsonl", "--bot", "mine", "--reviewer", folder, "--json")
    assert done.returncode == 0, done.stderr
    assert {(found["move"], found["better"]) for found in json.loads(done.stdout)["decisions"]} == {(5, 9)}
    assert "cannot play with 4 players" in pikk("duel", folder, "random").stderr
