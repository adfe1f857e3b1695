"""Time and peak memory of the commands, on small and large inputs. `--large` adds a league of 104,400 games."""

import json
import random
import sys
import tempfile
from pathlib import Path

from rig import instant_bot, timed


def show(label: str, *arguments: object) -> None:
    seconds, memory = timed(*arguments)
    print(f"{label:<44}{seconds:7.2f} s {memory:5.0f} MB", flush=True)


def write_results(path: Path, bots: int, games: int) -> None:
    chance = random.Random(1)
    with path.open("w") as file:
        for number in range(games // 2):
            pair = [f"bot {index}" for index in chance.sample(range(bots), 2)]
            for seats in (pair, pair[::-1]):
                result = {"places": chance.choice([[1, 2], [2, 1]])}
                print(json.dumps({"set": str(number), "seats": seats * 2, "result": result}), file=file)


with tempfile.TemporaryDirectory() as name, instant_bot() as url:
    folder = Path(name)
    show("--help", "--help")
    show("league, bare", "league", "--out", folder / "bare")
    for bots, games in [(30, 10_000), (100, 200_000)]:
        write_results(folder / "results.jsonl", bots, games)
        show(f"rate, {bots} bots, {games:,} results", "rate", folder / "results.jsonl", "--json")
    show("init", "init", folder / "mine")
    show("check", "check", folder / "mine/bot.py")
    show("duel, heuristic and random", "duel", "heuristic", "random")
    for sets in (12, 120) if "--large" in sys.argv else (12,):
        out, games = folder / str(sets), 435 * 2 * sets
        entrants = [f"{index}={url}/{index}" for index in range(30)]
        options = ["league", *entrants, "--sets", sets, "--rule", "max_hands=1", "--out", out]
        show(f"league, 30 bots, {games:,} one-hand games", *options)
        show("  the same again, finished", *options)
        show("  verify", "verify", out / "games.jsonl")
        show("  export", "export", out / "games.jsonl", "--out", folder / "decisions.jsonl")
