"""How long `pikk review` takes over one game, and what it finds.

python benchmarks/review.py --players 4 --games 10 --seed one

`search` plays whole games against `heuristic`, with one planted blunder in each. The blunders are chosen by a
rule, and not by the reviewer's values:

bid   it bids nil on a hand on which it would have bid 4 or more
play  on a nil of its own that is still alive, it takes a trick as the last player, though it could duck

With --blunder none, `search` reviews its own unchanged games, and should find few mistakes.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import msgspec
import psutil
from rig import PIKK

from protocol.messages import Decision, Move, Question
from protocol.rules import Rules
from protocol.tricks import winning_position
from referee.game.deals import hash_of
from referee.game.records import Origin, Record
from referee.game.sets import SetGame
from sample_bots import load

BOTS = ("search", "heuristic", "heuristic")
NAMES = ("search", "left", "right")


def blunder(kind: str, question: Question, decision: Decision, move: Move) -> Move | None:
    if kind == question == "bid" and move >= 4:
        return 0
    seat, trick = decision.seat, decision.trick.cards
    on_nil = decision.bids[seat] == decision.tricks_won[seat] == 0
    if kind == question == "play" and on_nil and len(trick) == decision.rules.players - 1:
        winners = [card for card in decision.legal if winning_position([*trick, card]) == len(trick)]
        if winners and move not in winners:
            return winners[0]
    return None


def play(seed: str, rules: Rules, kind: str) -> tuple[Record, tuple[int, int] | None]:
    """The record, and the hand and move of its blunder. That is the first chance after the first hand."""
    # A long deadline keeps `search` at full strength on a busy machine.
    dealt = SetGame(seed, Origin(hash_of(seed), NAMES[: rules.sides], 1, 0, 1), rules, 10_000)
    game, planted = dealt.game, None
    while turn := game.turn:
        seat, question, _ = turn
        decision = msgspec.json.decode(dealt.views.request(turn), type=Decision)
        move = load(BOTS[seat % rules.sides]).answer(question, decision)
        if seat % rules.sides == 0 and not planted and game.hand.number > 1:
            wrong = blunder(kind, question, decision, move)
            if wrong is not None:
                move, planted = wrong, (game.hand.number, game.hand.moves)
        game.advance(move)
    return dealt.record(), planted


def review(record: Record) -> tuple[dict, float, float]:
    """The report, and the seconds of the clock and of the CPU that the command and its bots took."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "games.jsonl")
        file.write_bytes(msgspec.json.encode(record))
        before, began = psutil.Process().cpu_times(), time.perf_counter()
        command = [*PIKK, "review", file, "--bot", "search", "--json"]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        seconds, after = time.perf_counter() - began, psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return report, seconds, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--players", type=int, choices=(2, 3, 4), default=4)
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--blunder", choices=("both", "bid", "play", "none"), default="both")
    parser.add_argument("--seed", default="review")
    options = parser.parse_args()
    # Nil is rare without a partner, so it would take many games to find a place for that blunder.
    both = ("bid", "play") if options.players == 4 else ("bid",)
    kinds = both if options.blunder == "both" else (options.blunder,)

    firsts, seconds, cpus, mistakes, decisions = 0, [], [], 0, 0
    seeds = (f"{options.seed}-{number}" for number in count())
    for number in range(options.games):
        kind = kinds[number % len(kinds)]
        games = (play(seed, Rules(players=options.players), kind) for seed in seeds)
        record, planted = next(game for game in games if game[1] or kind == "none")
        report, wall, cpu = review(record)
        places = [(found["hand"], found["move_number"]) for found in report["decisions"]]
        rank = places.index(planted) + 1 if planted in places else None
        firsts += rank == 1
        seconds.append(wall)
        cpus.append(cpu)
        mistakes += len(places) - (rank is not None)
        decisions += report["decisions_reviewed"]
        costs = [found["cost"] for found in report["decisions"]]
        print(
            f"{len(record.hands)} hands, blunder {kind}, ranked {rank}; costs {costs}; {wall:.1f} s, {cpu:.1f} s of CPU",
            flush=True,
        )
    if options.blunder != "none":
        print(f"The blunder was ranked first in {firsts} of {options.games} games.")
    print(f"Of search's own {decisions:,} decisions, {mistakes} were called mistakes.")
    print(
        f"A game took {statistics.median(seconds):.1f} s at the median and {max(seconds):.1f} s at most, "
        f"and {statistics.median(cpus):.1f} s and {max(cpus):.1f} s of CPU."
    )


if __name__ == "__main__":
    main()
