"""Spades as a PettingZoo AEC environment. An episode is one game, and an agent is one seat."""

from collections.abc import Mapping
from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from pikk.arguments import rules_of, seed_of
from pikk.game import Game
from pikk.observations import ACTIONS, LIMIT, SIZE, observation_of
from referee.errors import BadInput
from referee.game.illegal import IllegalMove, plain
from referee.validation import check_known, quoted

Observation = dict[str, NDArray[Any]]


class SpadesEnv(AECEnv[str, Observation, Any]):
    metadata: dict[str, Any] = {"name": "pikk_spades_v0", "render_modes": ["ansi", "human"]}  # noqa: RUF012

    def __init__(self, reward: str, render_mode: str | None, rules: Mapping[str, Any]) -> None:
        check_known("reward", [str(reward)], ["win", "points"])
        if render_mode is not None:
            check_known("render mode", [str(render_mode)], self.metadata["render_modes"])
        self.render_mode = render_mode
        self.rules = rules_of(rules)
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.action_spaces = {agent: spaces.Discrete(len(ACTIONS)) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(-LIMIT, LIMIT, (SIZE,), np.float32),
                action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
            )
            for agent in self.possible_agents
        }
        self._reward = reward
        self._given_rules = dict(rules)
        self._seeds = Random()
        self._game: Game | None = None

    @property
    def game(self) -> Game:
        """The game of this episode. Its `decision()` lets an ordinary bot take a seat."""
        if self._game is None:
            raise BadInput("The environment has no game yet: call reset() first.")
        return self._game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """A seed fixes the deals of this episode, and of the later ones that are given none."""
        if seed is not None:
            self._seeds.seed(seed_of(seed))
        self._game = Game(self._seeds.getrandbits(128), **self._given_rules)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self._game.seat]

    def observe(self, agent: str) -> Observation:
        return observation_of(self.game.decision(self.possible_agents.index(agent)))

    def step(self, action: Any) -> None:
        """An action that the mask forbids raises `IllegalMove`, and changes nothing."""
        game = self.game
        if game.result:
            self._was_dead_step(action)
            return
        number = plain(action)
        if type(number) is not int or number not in range(len(ACTIONS)):
            raise IllegalMove(
                f"An action is a whole number from 0 to {len(ACTIONS) - 1}, not {quoted(action)}."
            )
        question, move = ACTIONS[number]
        if question != game.question:
            raise IllegalMove(
                f"Action {number} answers {question!r}, but seat {game.seat} is asked {game.question!r}."
            )
        before = game.scores
        game.move(move)

        self._cumulative_rewards[self.agent_selection] = 0.0
        by_side = self._rewards_by_side(before)
        self.rewards = {agent: by_side[seat % self.rules.sides] for seat, agent in enumerate(self.agents)}
        self._accumulate_rewards()
        if game.result is None:
            self.agent_selection = self.agents[game.seat]
        else:
            self.terminations = dict.fromkeys(self.agents, True)
        if self.render_mode == "human":
            self.render()

    def _rewards_by_side(self, before: list[int]) -> list[float]:
        """Each side's lead over the others, on average. So the rewards of the sides add up to zero."""
        game, others = self.game, self.rules.sides - 1
        if self._reward == "points":
            gains = [after - earlier for after, earlier in zip(game.scores, before)]
            return [sum(gain - other for other in gains) / others for gain in gains]
        places = game.result.places if game.result else [1] * self.rules.sides
        return [sum((place < other) - (place > other) for other in places) / others for place in places]

    def render(self) -> str | None:
        """What the seat whose turn it is can see."""
        if self.render_mode is None:
            return None
        game = self.game
        text = repr(game)
        if game.result is None:
            seen = game.decision()
            text += f"\nBids {seen.bids}, tricks {seen.tricks_won}\nTrick: {' '.join(seen.trick.cards)}"
            text += f"\nCards: {' '.join(seen.cards)}" + (f"\nOffer: {seen.offer}" if seen.offer else "")
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        """There is nothing to release."""
