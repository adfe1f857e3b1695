"""How often one sample bot beats another, over duplicate sets played in this process.

python benchmarks/strength.py heuristic random --players 4 --games 1000 --seed one

With three players the first bot meets two copies of the second, so equal bots win a third of the games.
A long run prints its figures so far twice a minute. The times are those of the first bot.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from protocol.messages import Decision, Move
from protocol.rules import Rules
from referee.game import deals
from referee.game.game import Game
from referee.game.views import Views
from sample_bots import NAMES, load
from sample_bots.bot import Bot

Z_95 = 1.96
PROGRESS_SECONDS = 30

_decode = msgspec.json.Decoder(Decision).decode


def play_game(
    bots: Sequence[Bot], rules: Rules, seed: str, set_id: str, rotation: int = 0, deadline_ms: int = 500
) -> Game:
    """Play one game between the bots, given by side. They see the requests that a referee would send."""
    game = Game(rules, partial(deals.shuffle, seed, set_id, rules.players))
    views = Views(
        game, [deals.game_id(seed, set_id, rotation, seat) for seat in range(rules.players)], deadline_ms
    )
    while turn := game.turn:
        seat, question, legal = turn
        move = bots[seat % rules.sides].answer(question, _decode(views.request(turn)))
        if move not in legal:
            raise ValueError(f"Seat {seat} answered {question} with {move!r}, which is not in {legal}.")
        game.advance(move)
    return game


def play_set(first: Bot, second: Bot, rules: Rules, seed: str, number: int, deadline_ms: int = 500) -> float:
    """The share of a set's games that the first bot wins. A shared first place is split."""
    wins = 0.0
    for side in range(rules.sides):
        bots = [first if other == side else second for other in range(rules.sides)]
        result = play_game(bots, rules, seed, str(number), side, deadline_ms).result
        assert result is not None
        wins += (result.places[side] == 1) / result.places.count(1)
    return wins / rules.sides


def interval(shares: Sequence[float], games: int) -> tuple[float, float]:
    """Wilson's 95% interval, on as many independent games as the spread between the sets is worth."""
    rate, spread = statistics.fmean(shares), statistics.pvariance(shares)
    size = min(games, len(shares) * rate * (1 - rate) / spread) if spread else len(shares)
    centre = rate + Z_95**2 / (2 * size)
    margin = Z_95 * math.sqrt(rate * (1 - rate) / size + (Z_95 / (2 * size)) ** 2)
    scale = 1 + Z_95**2 / size
    return max(0, (centre - margin) / scale), min(1, (centre + margin) / scale)


def timed(bot: Bot, cpu_times: list[float], wall_times: list[float]) -> Bot:
    """The same bot, which notes how many seconds each of its moves takes."""

    def watch(choose: Callable[[Decision], Move]) -> Callable:
        def answer(decision: Decision) -> Move:
            cpu, wall = time.process_time(), time.perf_counter()
            move = choose(decision)
            cpu_times.append(time.process_time() - cpu)
            wall_times.append(time.perf_counter() - wall)
            return move

        return answer

    return Bot(watch(bot.bid), watch(bot.play), watch(bot.draw), watch(bot.blind))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", choices=NAMES)
    parser.add_argument("second", choices=NAMES)
    parser.add_argument("--players", type=int, choices=(2, 3, 4), default=4)
    parser.add_argument("--games", type=int, default=1000, help="rounded up to whole sets")
    parser.add_argument("--seed", default="strength")
    parser.add_argument("--deadline-ms", type=int, default=500, help="what the bots are told; not enforced")
    options = parser.parse_args()
    if options.games < 1:
        parser.error("--games must be at least 1")

    rules = Rules(players=options.players)
    cpu_times: list[float] = []
    wall_times: list[float] = []
    first, second = timed(load(options.first), cpu_times, wall_times), load(options.second)
    sets = math.ceil(options.games / rules.sides)
    shares = []
    reported = time.monotonic()
    for number in range(sets):
        shares.append(play_set(first, second, rules, options.seed, number, options.deadline_ms))
        if len(shares) == sets or time.monotonic() - reported > PROGRESS_SECONDS:
            reported = time.monotonic()
            games = len(shares) * rules.sides
            low, high = interval(shares, games)
            print(
                f"{options.first} won {statistics.fmean(shares):.2%} of {games} games against {options.second} "
                f"with {rules.players} players (95% interval {low:.2%} to {high:.2%}); "
                f"a move took {statistics.fmean(cpu_times) * 1000:.1f} ms of CPU on average, "
                f"at most {max(cpu_times) * 1000:.0f} ms of CPU and {max(wall_times) * 1000:.0f} ms by the clock",
                flush=True,
            )


if __name__ == "__main__":
    main()
