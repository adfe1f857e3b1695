"""Random play through `pikk.Game` against OpenSpiel's Spades, and the cost of a copy and of a sample.

Needs `pip install open_spiel`. Each side deals every hand, and builds what the seat to move sees before each
move. Times are CPU time, and the contenders take turns, so that other load on the machine affects them alike.
"""

import random
import statistics
import time
from collections.abc import Callable
from functools import partial

import pyspiel

import pikk

HANDS, ROUNDS = 200, 15
SPADES = pyspiel.load_game("spades")


def pikk_hand(every_turn: bool = False) -> None:
    game = pikk.Game(seed=random.getrandbits(64), max_hands=1, every_turn=every_turn)
    while game.result is None:
        game.move(random.choice(game.decision().legal))


def open_spiel_hand() -> None:
    state = SPADES.new_initial_state()
    while not state.is_terminal():
        if not state.is_chance_node():
            state.observation_tensor()
        # Every card of the deal is equally likely, so this skips the slower `chance_outcomes()`.
        state.apply_action(random.choice(state.legal_actions()))


def seconds(work: Callable[[], object], times: int) -> float:
    began = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - began) / times


contenders = {
    "OpenSpiel": open_spiel_hand,
    "pikk": pikk_hand,
    "pikk, stopping for forced moves too": partial(pikk_hand, every_turn=True),
}
rounds = [{name: seconds(hand, HANDS) for name, hand in contenders.items()} for _ in range(ROUNDS)]
for name in contenders:
    rate = 1 / statistics.median(times[name] for times in rounds)
    ratio = statistics.median(times["OpenSpiel"] / times[name] for times in rounds)
    print(f"{name:36} {rate:7,.0f} hands/s   {ratio:.2f}x")

game, bot = pikk.Game(seed="benchmark"), pikk.bot("heuristic")
while game.hand_number < 5 or len(game.decision().tricks) < 6:
    game.move(bot.answer(game.question, game.decision()))
print(f"In the middle of hand 5, a copy takes {seconds(game.copy, 20_000) * 1e6:.1f} µs")
print(f"and a sample takes {seconds(partial(pikk.sample, game.decision()), 1000) * 1e6:.0f} µs")
