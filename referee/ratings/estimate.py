"""All that the results say about one pool's strengths, in log-odds.

Arrays have an item for each bot, and a last one for the mean of the core, which is where the scale is fixed.
"""

from functools import cached_property

import numpy as np

from referee.ratings.core import fewest_games, split
from referee.ratings.fit import fit
from referee.ratings.intervals import Z_95, Margins, margins, of_gaps
from referee.ratings.outsider import Outsider
from referee.ratings.pools import Floats, Mask, Pool
from referee.ratings.tally import Forfeits

_LOPSIDED = 0.8
"""A gap whose interval reaches down by less than this share of a symmetric one's has had almost no upset."""


class Estimate:
    def __init__(self, pool: Pool, forfeits: Forfeits) -> None:
        self.pool = pool
        parts = split(pool)
        self.core = np.append(parts.core, False)
        self._core_pool = pool.among(parts.core)
        self.strengths = np.zeros(len(self.core))
        if parts.core.any():
            self.strengths[self.core] = fit(self._core_pool)
            self.strengths[-1] = self.strengths[self.core].mean()
        self._core_strengths = self.strengths[self.core]

        self._outsiders: list[Outsider] = []
        for bot, opponents in parts.outsiders:
            self._outsiders.append(self._outsider(bot, opponents, np.zeros(len(self.core))))
            self.strengths[bot] = self._outsiders[-1].strength
        # Forfeits come last, when every other rating is fixed, so that they move only the absent bot's.
        measured_against = dict(parts.outsiders)
        absentees = [
            self._outsider(bot, measured_against.get(bot, parts.core), losses)
            for bot, losses in self._absences(forfeits).items()
        ]
        for absentee in absentees:
            self.strengths[absentee.bot] = absentee.strength
        self._outsiders += absentees

        self.provisional: Mask = ~parts.core & (pool.games < fewest_games(pool.games))
        self.bounds = pool.points.any(axis=1).astype(int) - pool.points.any(axis=0)
        """1 where the results give only a lower bound, and -1 where they give only an upper one."""
        for outsider in self._outsiders:
            self.bounds[outsider.bot] = outsider.bound

    @cached_property
    def lead(self) -> Floats:
        """By pair, how much smaller the row's lead over the column may be, with 95% confidence."""
        squares = np.zeros((len(self.core), len(self.core)))
        if self.core.any():
            places = np.append(np.flatnonzero(self.core), -1)
            squares[np.ix_(places, places)] = self._margins.lead**2
        for outsider in self._outsiders:
            # Its margin against any bot is its own, together with that of its opponents against that bot.
            bot, weights, (below, above) = outsider.bot, outsider.weights, outsider.margins
            down, up = weights @ squares, squares @ weights
            shared = down @ weights / 2
            squares[bot] = below**2 + (down - shared).clip(0)
            squares[:, bot] = above**2 + (up - shared).clip(0)
            squares[bot, bot] = 0
        return np.sqrt(squares)

    @cached_property
    def ahead(self) -> Mask:
        """By pair, whether the row is stronger than the column with 95% confidence."""
        ahead: Mask = (self.strengths[:, None] - self.strengths > self.lead)[:-1, :-1]
        return ahead

    def plausible_strengths(self, count: int) -> Floats:
        """Rows of strengths, as likely as the results make them. The same results give the same rows."""
        # The core gets the first of the random numbers, so that its rows do not change when an outsider joins.
        noise = np.random.default_rng(0).standard_normal((len(self.core), count // 2)).T
        noise = np.vstack([noise, -noise])[:, np.argsort(np.argsort(~self.core, kind="stable"))]
        errors = np.zeros_like(noise)
        if self.core.any():
            errors[:, self.core] = self._core_errors(noise[:, self.core])
        for outsider in self._outsiders:
            own, (below, above) = noise[:, outsider.bot], outsider.margins
            errors[:, outsider.bot] = errors @ outsider.weights + own * np.where(own < 0, below, above) / Z_95
        return (self.strengths + errors)[:, :-1]

    @cached_property
    def _margins(self) -> Margins:
        return margins(self._core_pool, self._core_strengths)

    def _core_errors(self, noise: Floats) -> Floats:
        covariance = self._margins.covariance
        values, vectors = np.linalg.eigh(covariance)
        errors = noise @ (vectors * np.sqrt(values.clip(0))) @ vectors.T
        # A gap with no upset may be far larger than its fit, but not much smaller. Only the latter changes places.
        order = np.argsort(self._core_strengths, kind="stable")
        neighbours = order[1:], order[:-1]
        share = self._margins.lead[neighbours] / (Z_95 * np.sqrt(of_gaps(covariance)[neighbours].clip(1e-12)))
        gaps = np.diff(errors[:, order]) * np.where(share < _LOPSIDED, share, 1)
        errors[:, order] = np.cumsum(np.pad(gaps, ((0, 0), (1, 0))), axis=1)
        centred: Floats = errors - errors.mean(axis=1, keepdims=True)
        return centred

    def _outsider(self, bot: int, opponents: Mask, losses: Floats) -> Outsider:
        pool = self.pool
        points, results = (np.append(row[bot] * opponents, 0.0) for row in (pool.points, pool.results))
        set_size = pool.results[bot].sum() / pool.sets[bot].sum() if pool.games[bot] else 2
        return Outsider(bot, self.strengths.copy(), points, results + losses, set_size)

    def _absences(self, forfeits: Forfeits) -> dict[int, Floats]:
        """For each absent bot, its losses by opponent. One from another pool counts as a bot of mean strength."""
        number = {name: bot for bot, name in enumerate(self.pool.names)}
        absences: dict[int, Floats] = {}
        for (name, opponent), games in sorted((forfeits.losses + forfeits.draws).items()):
            if name in number:
                absences.setdefault(number[name], np.zeros(len(self.core)))[number.get(opponent, -1)] += games
        return absences
