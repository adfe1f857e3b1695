"""Where the order of the bots is in doubt, and which sets would do most to remove that doubt.

This model only chooses games. It pulls all strengths towards the middle, which is a better guess than the
standings' own fit while a bot has few games.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from referee.ratings.fit import chances, laplacian
from referee.ratings.intervals import match_up_variance, of_gaps
from referee.ratings.pools import Floats, Ints, Mask, pool_of
from referee.ratings.tally import Tally

Group = tuple[int, ...]

PRIOR_SPREAD = 1.4
"""The spread of strengths that is expected before any game, in log-odds: about 240 Elo."""
_PRIOR_BOTS = 4
"""How many bots' worth of evidence that expectation counts for."""
_MATCH_UP_WEIGHT = 3
"""The match-up variance is estimated on the low side, so that chance alone seldom spreads the games thin."""
_SCALE_GAMES = 4
"""Over a bot's mean number of games, this is the weight of the table's scale beside that of its order."""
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
        presence = ((pool.games + 1) / (self.games + 1)) ** 3
        self._both_present = presence[:, None] * presence
        """A set that may well be forfeited is worth less, because it would say nothing about the opponent."""
        results = pool.results + absences
        self.strengths, spread = (
            _fit(pool.points, results) if assumed is None else (assumed, float(assumed.std()))
        )
        expected = chances(self.strengths)
        # The three results of a three-player game are not independent, and are worth about two.
        self._a_result = expected * expected.T * (1 if sides == 2 else 0.75)
        self._information = pool.results * self._a_result
        prior = np.diag(1 / spread**2 + (absences * self._a_result).sum(axis=1))
        plain = np.linalg.inv(laplacian(self._information) + prior).astype(np.float64)
        self._match_up = _MATCH_UP_WEIGHT * match_up_variance(pool, self.strengths, plain)
        self.covariance: Floats = np.linalg.inv(laplacian(self._worth(self._information)) + prior).astype(
            np.float64
        )
        self._doubt = np.zeros_like(self.covariance)
        """Its gap variances say how much a result for each pair would cut the weighted variance of the order."""

    def gap_errors(self) -> Floats:
        """The standard error of each pair's difference in strength."""
        errors: Floats = np.sqrt(of_gaps(self.covariance).clip(1e-12))
        return errors

    def aim_at_order(self, top: int | None = None) -> None:
        """Weigh each pair by the chance that it is level and, with `top`, that one of it is that high."""
        errors, strengths = self.gap_errors(), self.strengths
        contest = top if top and top < len(strengths) else None
        # Only a part of a gap's error can still be removed, so only pairs that are closer than that can turn round.
        reach = errors * (0.8 if contest else 0.6)
        weights = (np.exp(-0.5 * ((strengths[:, None] - strengths) / reach) ** 2) + 1e-9) / errors**2
        np.fill_diagonal(weights, 0)
        if contest:
            contends = self._chance_of_top(contest)
            weights *= contends[:, None] + contends
        self.aim_at(weights)
        # If only neighbours played, luck that moved a bot up would never be tested against those it left behind,
        # and the whole table would stretch. So some games go to measuring how far apart its ends are.
        direction = (strengths - strengths.mean()) / (np.linalg.norm(strengths - strengths.mean()) + 1e-9)
        pull = self.covariance @ direction
        self._doubt += (
            _SCALE_GAMES
            / (30 + self.games.mean())
            * (0.6 if contest else 1)
            * weights.sum()
            * np.outer(pull, pull)
        )

    def aim_at(self, weights: Floats) -> None:
        """From now on, choose the sets that most cut the variance of these pairs' gaps, by these weights."""
        self._doubt = self.covariance @ laplacian(weights) @ self.covariance

    def gains(self, sets: int = 1) -> Floats:
        """By pair, what that many more sets between them would achieve."""
        added = self._added(sets)
        gains: Floats = (
            self._both_present * added * of_gaps(self._doubt) / (1 + added * of_gaps(self.covariance))
        )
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


def _fit(points: Floats, results: Floats) -> tuple[Floats, float]:
    """The strengths, and the spread of the field. A forfeit is in the absent bot's row of `results` alone."""
    strengths, spread = np.zeros(len(points)), PRIOR_SPREAD
    for _ in range(100):
        expected = chances(strengths)
        slope = (points - results * expected).sum(axis=1) - strengths / spread**2
        covariance = np.linalg.inv(
            laplacian(results * expected * expected.T) + np.eye(len(points)) / spread**2
        )
        # Forfeits pull only downwards, and must not drag the whole field with them.
        step = covariance @ (slope - slope.mean())
        step -= step.mean()
        strengths += step / max(1, length := np.abs(step).max())
        if length < 1e-3:
            break
        squares = strengths @ strengths + covariance.trace() + _PRIOR_BOTS * PRIOR_SPREAD**2
        spread = float(np.sqrt(squares / (len(points) + _PRIOR_BOTS)))
    return strengths, spread
