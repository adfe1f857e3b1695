import copy
import pickle
import subprocess
import sys

import msgspec
import numpy as np
import pytest

import pikk
from referee.game.replay import Replay
from referee.game.verify import check_play
from tests.pikk.positions import at, finished, positions


def wreck(value):
    if isinstance(value, list):
        for item in value:
            wreck(item)
        value.clear()
    elif isinstance(value, msgspec.Struct):
        wreck(list(msgspec.structs.astuple(value)))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_decisions_are_the_referees_requests_and_may_be_wrecked(players):
    seen = []
    for game in positions(players):
        seen.append(msgspec.json.encode(game.decision()))
        wreck([game.decision(), game.legal, game.scores])
    wreck([game.record(), game.result])
    check_play(record := game.record())
    replay = Replay(record)
    assert seen == [replay.views.request(move.turn) for move in replay.decisions()]


@pytest.mark.parametrize(
    "clone", [pikk.Game.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_copy_has_the_same_future_and_changes_nothing(clone):
    for game in positions(2):
        before = game.decision()
        assert finished(clone(game)).record() == finished(game.copy()).record()
        assert game.decision() == before
    assert clone(game).result == game.result


@pytest.mark.parametrize(
    ("question", "move", "words"),
    [
        ("bid", 99, "bid 99, but a bid must be from 0 to 13"),
        ("bid", np.int64(-1), "bid -1, but"),
        pytest.param("bid", 10**5000, "a huge number", id="huge"),
        *(
            ("bid", move, "a bid is a whole number")
            for move in (True, np.True_, 3.0, "3", None, [3], np.array([3, 4]))
        ),
        *(("play", move, "a card is its rank") for move in (3, "as", "10S", b"AS", ["AS"], {})),
        *(("draw", move, "True to keep") for move in (1, np.int8(0), "yes")),
        ("blind", 0, "True or False"),
    ],
)
def test_an_illegal_move_is_refused_and_changes_nothing(question, move, words):
    game = at(question, 2)
    before = pickle.dumps(game)
    with pytest.raises(pikk.IllegalMove, match=words):
        game.move(move)
    assert pickle.dumps(game) == before


def test_a_card_that_is_not_held_is_refused():
    game = at("play", 4)
    with pytest.raises(pikk.IllegalMove, match="which you do not hold"):
        game.move(game.decision(seat=2).cards[0])


def test_numpy_moves_are_recorded_as_plain_ones():
    game, twin = (
        pikk.Game(np.int64(7), players=np.int64(2), max_hands=1),
        pikk.Game(7, players=2, max_hands=1),
    )
    while game.result is None:
        game.move(np.array(game.legal)[-1])
    assert msgspec.json.encode(game.record()) == msgspec.json.encode(finished(twin).record())


def test_a_finished_game_takes_no_move():
    game = finished(pikk.Game(max_hands=1))
    with pytest.raises(pikk.IllegalMove, match="over"):
        game.move(1)
    with pytest.raises(pikk.BadInput, match="over"):
        game.decision()


def test_every_turn_stops_for_forced_moves():
    assert sum(1 for _ in positions(4, max_hands=1, every_turn=True)) == 4 + 52


def test_a_seat_out_of_turn_does_not_see_the_offer():
    game = at("draw", 2)
    assert game.decision(0).offer
    assert (game.decision(1).offer, game.decision(1).legal) == (None, [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"player": 2}, "did you mean players"),
        ({"players": 5}, "2 to 4"),
        ({"nil": [1]}, "nil must"),
        ({"seed": 0.5}, "seed"),
    ],
)
def test_a_wrong_setting_is_named(arguments, words):
    with pytest.raises(pikk.BadInput, match=words):
        pikk.Game(**arguments)


def test_importing_pikk_loads_no_large_library_and_env_names_its_extra():
    code = "import sys, pikk; assert not {'numpy', 'flask', 'loky'} & {*sys.modules}; sys.modules['pettingzoo'] = None; pikk.env()"
    assert (
        "its extra `rl`"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[
            -1
        ]
    )
