"""How often the 95% intervals hold the true rating, in seeded leagues of bots whose strength is known.

Run it as `python -m benchmarks.coverage`. It exits 1 if an ordinary scenario is outside 93-97%.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np

from referee.game.records import Places, Summary
from referee.ratings.pools import Floats
from referee.ratings.standings import ELO_PER_LOG_ODDS, MEAN_ELO, Standings, standings
from referee.ratings.tally import tally_of


@dataclass(frozen=True)
class Scenario:
    bots: int
    sets: int
    """For each pairing."""
    spread: float = 150
    """The standard deviation of true Elo, which is drawn afresh for each league."""
    luck: float = 0
    """The share of sets whose games all have the same luck. If positive, the luck stays with the bot and
    the games agree. If negative, it stays with the seat, as the cards do, and the games tend to split."""
    draws: float = 0
    """With two sides, the share of games drawn between equal bots."""
    sides: int = 2


@dataclass(frozen=True)
class Coverage:
    percent: float
    """Of the intervals, how many held the true rating."""
    width: float
    """The median width of an interval, in Elo."""
    told_apart: float
    """Of the pairs of bots, the percentage that were not called level."""


ORDINARY = [
    Scenario(2, 10),
    Scenario(2, 20, luck=0.5),
    Scenario(2, 20, luck=-0.5),
    Scenario(2, 200),
    Scenario(2, 200, luck=1),
    Scenario(2, 200, spread=30, luck=-0.8),
    Scenario(2, 50, draws=0.3),
    Scenario(3, 5),
    Scenario(3, 50, spread=300),
    Scenario(5, 3),
    Scenario(5, 10, luck=0.8),
    Scenario(5, 10, luck=-0.8),
    Scenario(5, 20, spread=30, luck=-0.7),
    Scenario(8, 25, spread=400),
    Scenario(10, 5, draws=0.2, luck=-0.3),
    Scenario(20, 1),
    Scenario(20, 2, luck=0.6),
    Scenario(20, 2, luck=-0.6),
    Scenario(20, 5, spread=400),
    Scenario(20, 25),
    Scenario(3, 10, sides=3),
    Scenario(3, 100, luck=-0.6, sides=3),
    Scenario(6, 2, luck=0.5, sides=3),
    Scenario(8, 1, sides=3),
    Scenario(8, 5, spread=400, luck=-0.5, sides=3),
    Scenario(2, 30, spread=0),
    Scenario(10, 3, spread=0, luck=0.5),
    Scenario(6, 20, spread=0, luck=-0.5),
]

HARD = [
    Scenario(2, 3),
    Scenario(2, 5, luck=1),
    Scenario(2, 20, spread=10, luck=-0.95),
    Scenario(3, 20, spread=800),
    Scenario(10, 5, spread=800),
]
"""Too few sets, or too few upsets, for the results to show their own spread."""


def play(scenario: Scenario, true_elo: Floats, random: np.random.Generator) -> Iterator[Summary]:
    """A round robin in which every pairwise result has exactly the Bradley-Terry expectation."""
    sides = scenario.sides
    bots = np.repeat(list(combinations(range(scenario.bots), sides)), scenario.sets, axis=0)
    # Indexed by set, game and bot. The difference of two Gumbel variables is logistic.
    luck = random.gumbel(size=(len(bots), sides, sides))
    shared = random.random(len(bots)) < abs(scenario.luck)
    for game in range(1, sides):
        luck[shared, game] = np.roll(luck[shared, 0], game if scenario.luck < 0 else 0, axis=1)
    strength = true_elo[bots][:, None, :] / ELO_PER_LOG_ODDS
    form = strength + luck
    places = 1 + (form[..., None, :] > form[..., None]).sum(axis=-1)
    if scenario.draws:
        # Wins and losses become draws in equal numbers, which leaves the expected score alone.
        chance = 1 / (1 + np.exp(strength[..., 1] - strength[..., 0]))
        of_opposite = np.where(places[..., 0] == 1, 1 - chance, chance)
        places[random.random(of_opposite.shape) < 2 * scenario.draws * of_opposite] = 1
    for number, pairing, games in zip(count(), bots.tolist(), places.tolist()):
        seats = tuple(map(str, pairing))
        for placing in games:
            yield Summary(number, seats, Places(tuple(placing)))


def on_scale_of(table: Standings, true_elo: Floats) -> Floats:
    """Ratings are given from the mean of the core, so the truth must be too."""
    core = [int(row.name) for row in table.standings if not row.provisional and not row.bound]
    return true_elo + MEAN_ELO - true_elo[core or slice(None)].mean()


def measure(scenario: Scenario, intervals: int, seed: int) -> Coverage:
    random = np.random.default_rng(seed)
    held, widths, apart = [], [], []
    # The two intervals of a league of two are mirror images, and count as one.
    for _ in range(intervals // (scenario.bots - 1)):
        true_elo = random.normal(0, scenario.spread, scenario.bots)
        table = standings(tally_of(play(scenario, true_elo, random)))
        true_elo = on_scale_of(table, true_elo)
        for row in table.standings:
            held.append(row.elo_low <= true_elo[int(row.name)] <= row.elo_high)
            widths.append(row.elo_high - row.elo_low)
            apart.append(1 - len(row.level_with) / (scenario.bots - 1))
    return Coverage(100 * float(np.mean(held)), float(np.median(widths)), 100 * float(np.mean(apart)))


def report(scenarios: list[Scenario], intervals: int, seed: int) -> list[float]:
    print("| Bots | Sides | Sets | Spread | Luck | Draws | Coverage | Median width | Told apart |")
    print("|---:" * 9 + "|")
    percents = []
    for case in scenarios:
        found = measure(case, intervals, seed)
        percents.append(found.percent)
        print(
            f"| {case.bots} | {case.sides} | {case.sets} | {case.spread} | {case.luck} | {case.draws} "
            f"| {found.percent:.1f}% | {found.width:.0f} | {found.told_apart:.1f}% |",
            flush=True,
        )
    return percents


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intervals", type=int, default=5000, help="how many to check in each scenario")
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()
    percents = report(ORDINARY, options.intervals, options.seed)
    print(f"\nOrdinary leagues: {min(percents):.1f}% to {max(percents):.1f}%. Hard cases:\n")
    report(HARD, options.intervals, options.seed)
    return 0 if all(93 <= percent <= 97 for percent in percents) else 1


if __name__ == "__main__":
    sys.exit(main())
