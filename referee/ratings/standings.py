"""The league table: ranks, Elo with its 95% interval, and who beat whom."""

import math
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
from msgspec import Struct

from referee.ratings.fit import fit
from referee.ratings.intervals import margins
from referee.ratings.pools import Floats, Pool, pools_of
from referee.ratings.tally import Tally

MEAN_ELO = 1500
ELO_PER_LOG_ODDS = 400 / math.log(10)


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


def standings(tally: Tally, entrants: Iterable[str] = ()) -> Standings:
    table = Standings([], [], [], [])
    for number, pool in enumerate(pools_of(tally), 1):
        strengths = fit(pool)
        order = np.argsort(-_to_elo(strengths), kind="stable").tolist()
        table.standings += _rows(tally, pool, number, strengths, order)
        table.pools.append([pool.names[bot] for bot in order])
        table.head_to_head += _head_to_head(pool, order)
    table.unplayed = sorted(set(entrants).difference(*table.pools))
    return table


def elo(tally: Tally) -> dict[str, float]:
    """The ratings that `standings` gives, without the cost of their intervals."""
    ratings: dict[str, float] = {}
    for pool in pools_of(tally):
        ratings.update(zip(pool.names, _to_elo(fit(pool)).tolist()))
    return ratings


def _to_elo(strengths: Floats) -> Floats:
    ratings: Floats = MEAN_ELO + ELO_PER_LOG_ODDS * (strengths - strengths.mean())
    return ratings.round(1)


def _rows(tally: Tally, pool: Pool, number: int, strengths: Floats, order: list[int]) -> Iterator[Standing]:
    ratings = _to_elo(strengths)
    margin = margins(pool, strengths)
    # Rounding must not close an interval.
    below, above = np.maximum(ELO_PER_LOG_ODDS * np.array([margin.below, margin.above]), 0.1).tolist()
    ahead = strengths[:, None] - strengths > margin.lead
    level = ~(ahead | ahead.T)
    np.fill_diagonal(level, False)
    names = [pool.names[bot] for bot in order]
    for bot, name, is_level in zip(order, names, level[np.ix_(order, order)].tolist()):
        rating = float(ratings[bot])
        yield Standing(
            rank=1 + int((ratings > rating).sum()),
            name=name,
            elo=rating,
            elo_low=round(rating - below[bot], 1),
            elo_high=round(rating + above[bot], 1),
            games=int(pool.games[bot]),
            wins=int(pool.wins[bot].sum()),
            draws=int(pool.draws[bot].sum()),
            losses=int(pool.wins[:, bot].sum()),
            faults=tally.faults[name],
            pool=number,
            level_with=list(compress(names, is_level)),
        )


def _head_to_head(pool: Pool, order: list[int]) -> Iterator[HeadToHead]:
    bot, opponent = np.array(order)[np.array(pool.results[np.ix_(order, order)].nonzero())]
    names = np.array(pool.names, object)
    results = pool.wins[bot, opponent], pool.draws[bot, opponent], pool.wins[opponent, bot]
    return map(HeadToHead, *(column.tolist() for column in (names[bot], names[opponent], *results)))
