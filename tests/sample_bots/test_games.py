from collections import Counter

import pytest

from benchmarks.strength import interval, play_game, play_set
from protocol.rules import Rules
from sample_bots import NAMES, load
from sample_bots.bot import Bot

pytestmark = pytest.mark.slow

HOUSES = [
    {"blind_nil": 200, "nil_tricks_count": True},
    {"nil": 0, "bag_limit": 1, "bag_penalty": 0, "target": 1},
    {"nil": 100_000, "blind_nil": 1, "floor": -200},
]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_heuristic_beats_random(players):
    shares = [
        play_set(load("heuristic"), load("random"), Rules(players=players), "test", n) for n in range(4)
    ]
    assert shares == [1] * 4


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("house", HOUSES)
def test_every_move_is_legal_under_house_rules_and_around_nils(name, players, house):
    bot = load(name)
    always_nil = Bot(lambda decision: 0, bot.play, bot.draw, lambda decision: True)
    game = play_game(
        [bot, always_nil, bot], Rules(players=players, max_hands=4, **house), "test", name, deadline_ms=50
    )
    assert game.result is not None


@pytest.mark.parametrize("name", ["random", "heuristic"])
def test_the_same_requests_get_the_same_moves(name):
    first, second = (play_game([load(name)] * 2, Rules(players=2, max_hands=3), "test", "1") for _ in "ab")
    assert first.hands == second.hands


def test_random_plays_each_legal_card_about_equally_often(position):
    plays = Counter(load("random").play(position("2C 9D AH KS", game=str(game))) for game in range(1500))
    assert plays.keys() == {"2C", "9D", "AH"}
    assert all(440 < count < 560 for count in plays.values())


def test_a_bot_splits_a_set_with_itself():
    assert play_set(load("heuristic"), load("heuristic"), Rules(max_hands=3), "test", 1) == 0.5


def test_a_perfect_score_still_has_an_interval():
    assert interval([1.0] * 100, 200) == pytest.approx((0.963, 1), abs=0.001)
