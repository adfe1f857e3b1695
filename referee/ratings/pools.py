"""A tally as arrays, split into pools: the groups of bots that are linked by games."""

from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from referee.ratings.tally import Tally

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Matches:
    """The pairings with one number of sides, a row for each. The columns are those of `set_totals`."""

    bots: Ints
    totals: Ints

    @property
    def sides(self) -> int:
        return int(self.bots.shape[1])

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(self.sides), 2))

    @property
    def sets(self) -> Ints:
        return self.totals[:, 0]

    @property
    def games(self) -> Ints:
        return self.totals[:, 1]

    @property
    def games_squared(self) -> Ints:
        return self.totals[:, 2]

    @property
    def games_by_points(self) -> Ints:
        return self.totals[:, 3 : 3 + self.sides]

    @property
    def by_pair(self) -> Ints:
        """Indexed by pair, then by wins, draws, losses and the product of points, then by pairing."""
        return self.totals[:, 3 + self.sides :].T.reshape(len(self.pairs), 4, -1)


class Pool:
    """Bots are numbered in order of name. `wins[a, b]` is how often a beat b, and so on."""

    def __init__(self, names: list[str], matches: list[Matches]) -> None:
        self.names = names
        self.matches = matches
        self.games = np.zeros(len(names), np.int64)
        self.wins, self.draws, self.sets = np.zeros((3, len(names), len(names)), np.int64)
        for match in matches:
            for bots in match.bots.T:
                np.add.at(self.games, bots, match.games)
            for pair, (wins, draws, losses, _) in zip(match.pairs, match.by_pair):
                one, other = match.bots.T[list(pair)]
                for cell, won in ((one, other), wins), ((other, one), losses):
                    np.add.at(self.wins, cell, won)
                    np.add.at(self.draws, cell, draws)
                    np.add.at(self.sets, cell, match.sets)
        self.results = self.wins + self.draws + self.wins.T


def pools_of(tally: Tally) -> list[Pool]:
    """The largest pool first, and pools of one size in order of their first name."""
    names = sorted(set(chain.from_iterable(tally.pairings)))
    matches = _matches(tally, names)
    pools = []
    for members in sorted(_linked_groups(len(names), matches), key=lambda group: -group.sum()):
        renumbered = np.cumsum(members) - 1
        inside = [(match, members[match.bots[:, 0]]) for match in matches]
        own = [Matches(renumbered[m.bots[rows]], m.totals[rows]) for m, rows in inside if rows.any()]
        pools.append(Pool([names[bot] for bot in np.flatnonzero(members)], own))
    return pools


def _matches(tally: Tally, names: list[str]) -> list[Matches]:
    number = {name: index for index, name in enumerate(names)}
    matches = []
    for sides in sorted(set(map(len, tally.pairings))):
        rows = {pairing: totals for pairing, totals in tally.pairings.items() if len(pairing) == sides}
        bots = np.fromiter(map(number.__getitem__, chain.from_iterable(rows)), np.int64).reshape(-1, sides)
        totals = np.fromiter(chain.from_iterable(rows.values()), np.int64).reshape(len(rows), -1)
        # Sums of floats depend on their order, so fix it.
        order = np.lexsort(bots.T)
        matches.append(Matches(bots[order], totals[order]))
    return matches


def _linked_groups(size: int, matches: list[Matches]) -> list[NDArray[np.bool_]]:
    met = np.zeros((size, size), bool)
    for match in matches:
        met[match.bots[:, :1], match.bots] = met[match.bots, match.bots[:, :1]] = True
    groups = []
    unseen = np.ones(size, bool)
    while unseen.any():
        before = unseen.copy()
        reached = np.arange(size) == unseen.argmax()
        while reached.any():
            unseen &= ~reached
            reached = met[reached].any(axis=0) & unseen
        groups.append(before & ~unseen)
    return groups
