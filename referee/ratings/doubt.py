"""Where the order of the bots is in doubt, and which sets would do most to remove that doubt.

This model only chooses games. It pulls all strengths towards the middle, which is a better guess than the
standings' own fit while a bot has few games.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from referee.ratings.fit import chances, laplacian
from referee.ratings.intervals import of_gaps
from referee.ratings.pools import Floats, Ints, Mask, pool_of
from referee.ratings.tally import Tally

Group = tuple[int, ...]

PRIOR_SPREAD = 1.4
"""The spread of strengths that is expected before any game, in log-odds: about 240 Elo."""
LEAST_MATCH_UP = 0.01
"""The variance, in log-odds, by which one pair's results are expected to stray from the ratings, at the least."""
_DRAWS = 400


class Doubt:
    """Strengths and their covariance, which shrinks with each set that is planned."""

    def __init__(self, tally: Tally, names: Sequence[str], sides: int, assumed: Floats | None = None) -> None:
        self.sides = sides
        pool, number = pool_of(tally, names), {name: bot for bot, name in enumerate(names)}
        absences = np.zeros(pool.results.shape)
        for (absent, opponent), games in (tally.forfeits.losses + tally.forfeits.draws).items():
            absences[number[absent], number[opponent]] = games
        self.games: Ints = pool.games + np.array([tally.forfeits.games[name] for name in names], np.int64)
        self.met: Mask = pool.results > 0
        self.absent: Mask = absences.sum(axis=1) > 0
        self.strengths = _fit(pool.points, pool.results + absences) if assumed is None else assumed
        expected = chances(self.strengths)
        # The three results of a three-player game are not independent, and are worth about two.
        self._a_result = expected * expected.T * (1 if sides == 2 else 0.75)
        self._information = (pool.results + absences + absences.T) * self._a_result
        self._match_up = _match_up(pool.points, pool.results, expected)
        precision = laplacian(self._worth(self._information)) + np.eye(len(names)) / PRIOR_SPREAD**2
        self.covariance: Floats = np.linalg.inv(precision).astype(np.float64)
        self._doubt = np.zeros_like(self.covariance)
        """Its gap variances say how much a result for each pair would cut the weighted variance of the order."""

    def gap_errors(self) -> Floats:
        """The standard error of each pair's difference in strength."""
        errors: Floats = np.sqrt(of_gaps(self.covariance).clip(1e-12))
        return errors

    def aim_at_order(self, top: int | None = None) -> None:
        """Weigh each pair by the chance that it is level and, with `top`, that one of it is that high."""
        errors = self.gap_errors()
        weights = np.exp(-0.5 * ((self.strengths[:, None] - self.strengths) / errors) ** 2) / errors + 1e-9
        np.fill_diagonal(weights, 0)
        if top and top < len(self.strengths):
            contends = self._chance_of_top(top)
            weights *= (contends[:, None] + contends) * np.sqrt(contends[:, None] * contends)
        self.aim_at(weights)

    def aim_at(self, weights: Floats) -> None:
        """From now on, choose the sets that most cut the variance of these pairs' gaps, by these weights."""
        self._doubt = self.covariance @ laplacian(weights) @ self.covariance

    def gains(self, sets: int = 1) -> Floats:
        """By pair, what that many more sets between them would achieve."""
        added = self._added(sets)
        gains: Floats = added * of_gaps(self._doubt) / (1 + added * of_gaps(self.covariance))
        np.fill_diagonal(gains, -np.inf)
        return gains

    def best_group(self, gains: Floats, including: int | None = None) -> Group:
        """The bots of one table. Rounding keeps ties from depending on the last digits of the arithmetic."""
        gains = gains.astype(np.float32)
        first = int(gains.max(axis=1).argmax()) if including is None else including
        group = [first]
        while len(group) < self.sides:
            group.append(int(gains[group].sum(axis=0).argmax()))
        return tuple(sorted(group))

    def plan(self, group: Iterable[int], sets: int = 1) -> None:
        """Allow for sets whose results are not known yet."""
        group = list(group)
        self.games[group] += sets * self.sides
        for pair in combinations(group, 2):
            one, other = pair
            before, more = self._information[pair], sets * self.sides * self._a_result[pair]
            added = self._worth(before + more) - self._worth(before)
            self._information[pair] = self._information[other, one] = before + more
            self.met[pair] = self.met[other, one] = True
            moved, pull = (matrix[one] - matrix[other] for matrix in (self.covariance, self._doubt))
            step = moved * added / (1 + added * (moved[one] - moved[other]))
            cut = np.outer(step, pull - step * (pull[one] - pull[other]) / 2)
            self.covariance -= np.outer(step, moved)
            self._doubt -= cut + cut.T

    def _added(self, sets: int) -> Floats:
        return self._worth(self._information + sets * self.sides * self._a_result) - self._worth(
            self._information
        )

    def _worth(self, information: Floats) -> Floats:
        """More games of one pair say less and less about its bots in general, so play is spread over opponents."""
        return information / (1 + information * self._match_up)

    def _chance_of_top(self, top: int) -> Floats:
        noise = np.random.default_rng(0).standard_normal((_DRAWS, len(self.strengths)))
        drawn = self.strengths + noise @ np.linalg.cholesky(self.covariance).T
        # Against the draws' own middle, the bar for the top has none of the error that all bots share.
        drawn -= np.sort(drawn, axis=1)[:, -top - 1 : len(self.strengths) - top + 1].mean(
            axis=1, keepdims=True
        )
        chance: Floats = 1 / (1 + np.exp((-1.7 * drawn.mean(axis=0) / drawn.std(axis=0)).clip(max=30)))
        return chance


def _fit(points: Floats, results: Floats) -> Floats:
    """`results` need not be symmetric: a forfeit is in the absent bot's row alone."""
    strengths = np.zeros(len(points))
    for _ in range(100):
        expected = chances(strengths)
        slope = (points - results * expected).sum(axis=1) - strengths / PRIOR_SPREAD**2
        curvature = laplacian(results * expected * expected.T) + np.eye(len(points)) / PRIOR_SPREAD**2
        step = np.linalg.solve(curvature, slope)
        strengths += step / max(1, length := np.abs(step).max())
        if length < 1e-4:
            break
    return strengths


def _match_up(points: Floats, results: Floats, expected: Floats) -> float:
    """How far pairs stray from their ratings beyond chance, as when A beats B, B beats C and C beats A."""
    information = results * expected * expected.T
    excess = ((points - results * expected) ** 2 - information).sum()
    return max(LEAST_MATCH_UP, float(excess / ((information**2).sum() + 200)))
