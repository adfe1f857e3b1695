"""The league table: ranks, Elo with its 95% interval, and who beat whom."""

import math
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Literal

import numpy as np
from msgspec import Struct

from referee.ratings.anchor import Anchor
from referee.ratings.estimate import Estimate
from referee.ratings.places import place_chances, plausible_places
from referee.ratings.pools import Floats, Ints, Pool, pools_of
from referee.ratings.tally import Forfeits, Tally

MEAN_ELO = 1500
ELO_PER_LOG_ODDS = 400 / math.log(10)


_BOUNDS: dict[int, Literal["lower", "upper"]] = {1: "lower", -1: "upper"}


class Standing(Struct):
    """A three-player game adds one to `games`, and its two pairwise results to wins, draws and losses."""

    rank: int
    name: str
    elo: float
    elo_low: float
    elo_high: float
    games: int
    wins: int
    draws: int
    losses: int
    faults: int
    pool: int
    """From 1. Ranks and ratings mean something only within a pool."""
    level_with: list[str]
    """The bots of its pool, best first, whose difference from it has a 95% interval that holds zero."""
    forfeits: int
    """Games lost by absence."""
    provisional: bool
    """It has far fewer games than the rest. It moves no other rating, and is listed after the ranked bots."""
    bound: Literal["lower", "upper"] | None
    """Set if it only won or only lost against the bots that place it. Only that end of its interval is known."""
    places: tuple[int, int] | None
    """The best and the worst of its plausible places. None if it is provisional."""
    chance_best: float | None
    """The chance that it is the strongest of its pool's ranked bots."""


class HeadToHead(Struct, gc=False):
    bot: str
    opponent: str
    wins: int
    draws: int
    losses: int


class Standings(Struct):
    standings: list[Standing]
    """Pool by pool, best first."""
    pools: list[list[str]]
    """The groups of bots that games link, largest first. Bots of different pools cannot be compared."""
    head_to_head: list[HeadToHead]
    """One for each ordered pair that met."""
    unplayed: list[str]
    """Entrants with no game yet, and so no standing."""

    @property
    def rivals_of_first(self) -> list[str]:
        """The ranked bots that cannot be told apart from the first. With none, it is clearly ahead."""
        ranked = {row.name for row in self.standings if not row.provisional}
        return [name for name in self.standings[0].level_with if name in ranked]


def standings(tally: Tally, entrants: Iterable[str] = (), anchor: Anchor | None = None) -> Standings:
    table = Standings([], [], [], [])
    for number, pool in enumerate(pools_of(tally), 1):
        estimate = Estimate(pool, tally.forfeits)
        order = np.lexsort((-_to_elo(estimate, anchor), estimate.provisional)).tolist()
        wins, draws = _results(pool, tally.forfeits)
        table.standings += _rows(tally, estimate, anchor, number, order, (wins, draws))
        table.pools.append([pool.names[bot] for bot in order])
        table.head_to_head += _head_to_head(pool, order, wins, draws)
    table.unplayed = sorted(set(entrants).difference(*table.pools))
    return table


def elo(tally: Tally, anchor: Anchor | None = None) -> dict[str, float]:
    """The ratings that `standings` gives, without the cost of their intervals."""
    ratings: dict[str, float] = {}
    for pool in pools_of(tally):
        ratings.update(zip(pool.names, _to_elo(Estimate(pool, tally.forfeits), anchor).tolist()))
    return ratings


def _origin(pool: Pool, anchor: Anchor | None) -> tuple[int, float]:
    """The item of an estimate that fixes the scale, and its rating."""
    return (
        (pool.names.index(anchor.name), anchor.elo)
        if anchor and anchor.name in pool.names
        else (-1, MEAN_ELO)
    )


def _to_elo(estimate: Estimate, anchor: Anchor | None) -> Floats:
    origin, rating = _origin(estimate.pool, anchor)
    ratings: Floats = rating + ELO_PER_LOG_ODDS * (estimate.strengths[:-1] - estimate.strengths[origin])
    return ratings.round(1) + 0.0


def _results(pool: Pool, forfeits: Forfeits) -> tuple[Ints, Ints]:
    """Wins and draws by pair, forfeits included. The last row and column stand for the bots of other pools."""
    number = {name: bot for bot, name in enumerate(pool.names)}
    wins, draws = np.pad(pool.wins, (0, 1)), np.pad(pool.draws, (0, 1))
    for counts, matrix in (forfeits.losses, wins), (forfeits.draws, draws):
        for (absent, opponent), games in counts.items():
            matrix[number.get(opponent, -1), number.get(absent, -1)] += games
    return wins, draws


def _rows(
    tally: Tally,
    estimate: Estimate,
    anchor: Anchor | None,
    number: int,
    order: list[int],
    results: tuple[Ints, Ints],
) -> Iterator[Standing]:
    pool, provisional, (wins, draws) = estimate.pool, estimate.provisional, results
    ratings, (origin, _) = _to_elo(estimate, anchor), _origin(pool, anchor)
    # Rounding must not close an interval, except the anchor's.
    margins = np.maximum(ELO_PER_LOG_ODDS * np.array([estimate.lead[:, origin], estimate.lead[origin]]), 0.1)
    margins[:, origin] = 0
    below, above = margins.tolist()
    level = ~(estimate.ahead | estimate.ahead.T)
    np.fill_diagonal(level, False)
    better = np.where(provisional[:, None] == provisional, ratings > ratings[:, None], provisional[:, None])
    ranks = 1 + better.sum(axis=1)
    chances = dict(zip(np.flatnonzero(~provisional).tolist(), place_chances(estimate)))
    names = [pool.names[bot] for bot in order]
    for bot, name, is_level in zip(order, names, level[np.ix_(order, order)].tolist()):
        rating, forfeits = float(ratings[bot]), tally.forfeits.games[name]
        yield Standing(
            rank=int(ranks[bot]),
            name=name,
            elo=rating,
            elo_low=round(rating - below[bot], 1),
            elo_high=round(rating + above[bot], 1),
            games=int(pool.games[bot]) + forfeits + tally.forfeits.walkovers[name],
            wins=int(wins[bot].sum()),
            draws=int(draws[bot].sum()),
            losses=int(wins[:, bot].sum()),
            faults=tally.faults[name],
            pool=number,
            level_with=list(compress(names, is_level)),
            forfeits=forfeits,
            provisional=bool(provisional[bot]),
            bound=None if bot == origin else _BOUNDS.get(estimate.bounds[bot]),
            places=plausible_places(chances[bot], int(ranks[bot])) if bot in chances else None,
            chance_best=round(float(chances[bot][0]), 3) if bot in chances else None,
        )


def _head_to_head(pool: Pool, order: list[int], wins: Ints, draws: Ints) -> Iterator[HeadToHead]:
    bot, opponent = np.array(order)[np.array((wins + draws + wins.T)[np.ix_(order, order)].nonzero())]
    names = np.array(pool.names, object)
    results = wins[bot, opponent], draws[bot, opponent], wins[opponent, bot]
    return map(HeadToHead, *(column.tolist() for column in (names[bot], names[opponent], *results)))
