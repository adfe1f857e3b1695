import copy
import pickle

import pytest

from protocol.rules import Rules
from referee.game.game import default_move
from referee.game.illegal import IllegalMove
from tests.referee.game.playouts import set_game


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_copy_taken_at_any_turn_plays_on_by_itself(clone, players):
    rules = Rules(players=players, max_hands=2, blind_nil=200)
    game, untouched = set_game(rules).game, set_game(rules).game
    while game.turn:
        twin = clone(game)
        for _ in range(6):
            if twin.turn:
                twin.advance(twin.turn[2][-1])
        while twin.turn:
            twin.fault("timeout", "")
        assert {**vars(game.hand), "turn": game.turn} == {**vars(untouched.hand), "turn": untouched.turn}
        move = 13 if game.turn[:2] == (0, "bid") else default_move(game.turn)  # so that blind nil is offered
        game = clone(game)
        game.advance(move)
        untouched.advance(move)
    assert (game.hands, game.faults, game.result) == (untouched.hands, [], untouched.result)


def test_a_bid_of_99_is_refused():
    game = set_game(Rules()).game
    with pytest.raises(IllegalMove, match="Seat 0 bid 99, but a bid must be from 0 to 13"):
        game.advance(99)
    assert game.hand.bids == [None] * 4
