"""A tally as arrays, split into pools: the groups of bots that are linked by games."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, compress

import numpy as np
from numpy.typing import NDArray

from referee.ratings.tally import Tally

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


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
        """Indexed by pair, then by the pair's six columns, then by pairing."""
        return self.totals[:, 3 + self.sides :].T.reshape(len(self.pairs), 6, -1)

    def among(self, members: Mask) -> Iterator["Matches"]:
        """The pairings of these bots alone. Of three bots with one left out, the other two's results remain."""
        inside = members[self.bots]
        renumbered = (np.cumsum(members) - 1)[self.bots]
        if (whole := inside.all(axis=1)).any():
            yield Matches(renumbered[whole], self.totals[whole])
        for pair, (wins, draws, losses, _, points, product) in zip(self.pairs, self.by_pair):
            if (rows := inside[:, pair].all(axis=1) & ~whole).any():
                both = points, 2 * self.games_squared - points, wins, draws, losses, product, points, product
                totals = np.column_stack([self.totals[:, :3], *both])
                yield Matches(renumbered[rows][:, pair], totals[rows])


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
            for pair, (wins, draws, losses, *_) in zip(match.pairs, match.by_pair):
                one, other = match.bots.T[list(pair)]
                for cell, won in ((one, other), wins), ((other, one), losses):
                    np.add.at(self.wins, cell, won)
                    np.add.at(self.draws, cell, draws)
                    np.add.at(self.sets, cell, match.sets)
        self.results = self.wins + self.draws + self.wins.T
        self.points = self.wins + self.draws / 2

    def among(self, members: Mask) -> "Pool":
        if members.all():
            return self
        matches = [part for match in self.matches for part in match.among(members)]
        return Pool(list(compress(self.names, members)), matches)


def pools_of(tally: Tally) -> list[Pool]:
    """The largest pool first, and pools of one size in order of their first name.

    A forfeit links nobody. Bots that have only forfeits, won or lost, are put in the first pool.
    """
    everyone = pool_of(tally, tally.names)
    unrated = everyone.games == 0
    groups = sorted(linked_groups(everyone.results > 0, ~unrated), key=lambda group: -group.sum())
    if unrated.any():
        groups[:1] = [groups[0] | unrated if groups else unrated]
    return [everyone.among(members) for members in groups]


def pool_of(tally: Tally, names: Sequence[str]) -> Pool:
    """All these bots, which must be in order of name, whether or not games link them."""
    number = {name: index for index, name in enumerate(names)}
    matches = []
    for sides in sorted(set(map(len, tally.pairings))):
        rows = {pairing: totals for pairing, totals in tally.pairings.items() if len(pairing) == sides}
        bots = np.fromiter(map(number.__getitem__, chain.from_iterable(rows)), np.int64).reshape(-1, sides)
        totals = np.fromiter(chain.from_iterable(rows.values()), np.int64).reshape(len(rows), -1)
        # Sums of floats depend on their order, so fix it.
        order = np.lexsort(bots.T)
        matches.append(Matches(bots[order], totals[order]))
    return Pool(list(names), matches)


def linked_groups(met: Mask, members: Mask) -> list[Mask]:
    """Split the members into the groups that are linked by their meetings with each other."""
    groups = []
    unseen = members.copy()
    while unseen.any():
        before = unseen.copy()
        reached = np.arange(len(members)) == unseen.argmax()
        while reached.any():
            unseen &= ~reached
            reached = met[reached].any(axis=0) & unseen
        groups.append(before & ~unseen)
    return groups
