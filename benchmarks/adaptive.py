"""How many games adaptive leagues save, and whether their standings can still be trusted.

Run it as `OPENBLAS_NUM_THREADS=1 python -m benchmarks.adaptive`. The real format and the real ratings play simulated bots of known
strength. A round robin's cost is the number of games at which it has the same mean error in places.
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from benchmarks.coverage import on_scale_of
from protocol.messages import Info
from protocol.rules import Rules
from referee.game.records import Places, Summary
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant
from referee.league.formats.by_name import format_named
from referee.league.plan import Plan, SetResult
from referee.league.settings import Schedule
from referee.ratings.fit import chance_of
from referee.ratings.pools import Floats
from referee.ratings.standings import ELO_PER_LOG_ODDS, Standings, elo, standings
from referee.ratings.tally import Tally

FIELDS = {"spread 150": (150, 0), "spread 300": (300, 0), "not transitive": (150, 50), "equal": (0, 0)}
"""The standard deviation of true Elo, and that of each pair's own edge on top of it."""
_WON, _LOST = Places((1, 2)), Places((2, 1))


class Field:
    """Bots of known strength. Where pairs have edges, the truth is what an endless round robin would find."""

    def __init__(self, bots: int, spread: float, edge: float, random: np.random.Generator) -> None:
        self.random = random
        self.names = [f"{bot:03}" for bot in range(bots)]
        strengths = random.normal(0, spread, bots) / ELO_PER_LOG_ODDS
        # Half of the edge is each pair's own, and half goes round in a circle, as in rock, paper, scissors.
        own, angles = np.triu(random.normal(0, 0.5**0.5, (bots, bots)), 1), random.uniform(0, 2 * np.pi, bots)
        edges = edge / ELO_PER_LOG_ODDS * (own - own.T + np.sin(angles[:, None] - angles))
        self.chances = chance_of(strengths[:, None] - strengths + edges)
        for _ in range(60 if edge else 0):
            fitted = chance_of(strengths[:, None] - strengths)
            strengths += 0.7 * (self.chances - fitted).sum(axis=1) / (fitted * fitted.T).sum(axis=1)
        self.elo: Floats = strengths * ELO_PER_LOG_ODDS
        self.places = np.argsort(np.argsort(-strengths)) + 1

    def play_set(self, pairing: tuple[str, ...], number: int) -> list[Summary]:
        chance = self.chances[int(pairing[0]), int(pairing[1])]
        return [Summary(number, pairing, _WON if self.random.random() < chance else _LOST) for _ in pairing]

    def play(self, schedule: Schedule, sets: int = 1) -> tuple[Tally, float]:
        """The results, and the longest time that the format took to choose."""
        entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in self.names)
        format_ = format_named(schedule.format)
        format_.revise(Plan("", entrants, Conditions(Rules(), 500), sets, ((1, "seed"),), schedule=schedule))
        tally, played, longest = Tally(), Counter[tuple[str, ...]](), 0.0
        while True:
            began, games = time.process_time(), tally.games
            wanted = format_.wanted()
            longest = max(longest, time.process_time() - began)
            for pairing, last in wanted.items():
                for number in range(played[pairing] + 1, last + 1):
                    tally.add_set(result := self.play_set(pairing, number))
                    format_.add(SetResult(pairing, number, format_.round_of(pairing, number), result))
                played[pairing] = last
            if tally.games == games:
                return tally, longest

    def error(self, order: list[str], top: int | None) -> float:
        """How many places from their own the truly first `top` bots are listed, on average."""
        listed = np.argsort([int(name) for name in order]) + 1
        return float(np.abs(listed - self.places)[self.places <= (top or len(order))].mean())


@dataclass
class Findings:
    errors: list[float] = field(default_factory=list)
    games: list[int] = field(default_factory=list)
    intervals: list[bool] = field(default_factory=list)
    places: list[bool] = field(default_factory=list)
    winners: list[bool] = field(default_factory=list)

    def add(self, bots: Field, table: Standings, games: int, top: int | None) -> None:
        self.errors.append(bots.error(table.pools[0], top))
        self.games.append(games)
        self.winners.append(not table.rivals_of_first)
        truth = on_scale_of(table, bots.elo)
        for row in table.standings:
            self.intervals.append(row.elo_low <= truth[int(row.name)] <= row.elo_high)
            if row.places:
                self.places.append(row.places[0] <= bots.places[int(row.name)] <= row.places[1])


def fields(kind: str, bots: int, leagues: int, seed: int) -> list[Field]:
    return [Field(bots, *FIELDS[kind], np.random.default_rng([seed, league])) for league in range(leagues)]


def adaptive(kind: str, bots: int, games: int, top: int | None, leagues: int, seed: int) -> Findings:
    found = Findings()
    for bots_ in fields(kind, bots, leagues, seed):
        tally, _ = bots_.play(Schedule("adaptive", games, top))
        found.add(bots_, standings(tally), tally.games, top)
    return found


def round_robin_errors(kind: str, leagues: int, seed: int) -> dict[int | None, dict[int, float]]:
    """For the whole table and for the first three: the mean error by the number of games."""
    errors: dict[int | None, dict[int, list[float]]] = {None: {}, 3: {}}
    for bots in fields(kind, 30, leagues, seed):
        tally = Tally()
        for sets in (1, 1, 2, 4, 8, 16):
            tally.merge(bots.play(Schedule(), sets)[0])
            ratings = elo(tally)
            for top, by_games in errors.items():
                by_games.setdefault(tally.games, []).append(
                    bots.error(sorted(ratings, key=lambda name: -ratings[name]), top)
                )
    return {
        top: {games: float(np.mean(found)) for games, found in by_games.items()}
        for top, by_games in errors.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leagues", type=int, default=200)
    parser.add_argument(
        "--games", type=int, default=2610, help="the budget: by default, that of 3 sets per pairing"
    )
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    print(
        "| Field | Question | Games | Error in places | A round robin needs | Intervals cover | Places cover |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for kind in list(FIELDS)[:3]:
        for top, curve in round_robin_errors(kind, options.leagues, options.seed).items():
            found = adaptive(kind, 30, options.games, top, options.leagues, options.seed)
            error, games = np.mean(found.errors), np.mean(found.games)
            slope, offset = np.polyfit(np.log(list(curve)), np.log(list(curve.values())), 1)
            print(
                f"| {kind} | {'first three' if top else 'whole table'} | {games:,.0f} | {error:.2f} "
                f"| {np.exp((np.log(error) - offset) / slope) / games:.1f}× "
                f"| {np.mean(found.intervals):.1%} | {np.mean(found.places):.1%} |",
                flush=True,
            )
    for bots, games, leagues in (2, 400, 5), (3, 600, 2), (30, options.games, 1):
        found = adaptive("equal", bots, games, 1, leagues * options.leagues, options.seed)
        print(
            f"{bots} equal bots, {games:,} games: a false winner in {np.mean(found.winners):.1%} of leagues",
            flush=True,
        )
    longest = fields("spread 150", 200, 1, options.seed)[0].play(Schedule("adaptive", 20_000))[1]
    print(f"200 bots, 20,000 games: choosing two rounds took at most {longest:.2f} s of CPU")


if __name__ == "__main__":
    main()
