import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import pikk
from pikk.observations import SIZE, action_of, observation_of, parts_of
from protocol.cards import DECK
from tests.pikk.positions import positions

table_sizes = pytest.mark.parametrize("players", [2, 3, 4])


@table_sizes
@pytest.mark.filterwarnings("ignore:Observation")  # PettingZoo's advice against dicts, which masks need
def test_pettingzoos_own_tests_pass(players):
    api_test(pikk.env(players=players, max_hands=2, blind_nil=200, reward="points"))
    seed_test(lambda: pikk.env(players=players, max_hands=2))


@table_sizes
def test_an_observation_holds_no_hidden_card(players):
    env = pikk.env(players=players)
    for game in positions(players):
        seen = []
        for world in (pikk.sample(game.decision(), "other hidden cards"), game):
            env._game = world
            seen.append(env.observe(f"player_{game.seat}"))
        assert all(np.array_equal(seen[0][key], seen[1][key]) for key in ("observation", "action_mask"))

        hand = game._state.hand
        for seat in range(players):
            parts = parts_of(env.observe(f"player_{seat}")["observation"])
            planes = np.vstack([part for part in parts.values() if part.shape[-1] == len(DECK)])
            offer = [hand.offer] if hand.offer and seat == game.seat else []
            known = {*hand.cards[seat], *hand.plays, *(hand.discards[seat] or ()), *offer}
            assert {DECK[card] for card in planes.any(axis=0).nonzero()[0]} == known


def test_the_vector_and_the_actions_are_those_of_the_manual():
    assert SIZE == 690
    assert [action_of(*pair) for pair in [("play", "AS"), ("bid", 1), ("draw", True), ("blind", True)]] == [
        51,
        53,
        71,
        73,
    ]
    assert observation_of(pikk.Game().decision())["action_mask"].nonzero()[0].tolist() == [*range(52, 66)]


@pytest.mark.parametrize("reward", ["win", "points"])
def test_partners_share_a_reward_that_their_opponents_lose(reward):
    env, totals = pikk.env(max_hands=2, reward=reward), dict.fromkeys(range(4), 0)
    env.reset(seed=3)
    for agent in env.agent_iter():
        observation, gain, over, _, _ = env.last()
        totals[int(agent[-1])] += gain
        env.step(None if over else observation["action_mask"].nonzero()[0][-1 if agent == "player_0" else 1])
    lead = env.game.scores[0] - env.game.scores[1]
    assert lead < 0
    expected = lead if reward == "points" else -1
    assert totals == {0: expected, 1: -expected, 2: expected, 3: -expected}


@pytest.mark.parametrize("action", [0, 69, 71, 74, -1, None, 53.0, True])
def test_a_masked_action_is_refused(action):
    env = pikk.env()
    env.reset(seed=1)
    with pytest.raises(pikk.IllegalMove):
        env.step(action)
    assert (env.agent_selection, env.game.decision().bids) == ("player_0", [None] * 4)
