"""The strength of one bot, from its results against bots whose strengths are held fixed. All in log-odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from referee.ratings.fit import PRIOR_DRAWS, chance_of
from referee.ratings.intervals import Z_95
from referee.ratings.pools import Floats

WIDEST = 6.0
"""The end of an interval that no result bounds: about 1,000 Elo away."""


@dataclass
class Outsider:
    bot: int
    opponents: Floats
    """The strength of every bot of the pool, and last their mean."""
    points: Floats
    results: Floats
    """Against each of those."""
    set_size: float

    @cached_property
    def strength(self) -> float:
        if not self.results.any():
            return float(self.opponents[-1])
        rivals, points, results = self._with_prior
        low, high = rivals.min() - 40, rivals.max() + 40
        for _ in range(6):  # each pass narrows the bracket 32 times
            grid = np.linspace(low, high, 33)
            lead = grid[:, None] - rivals
            slope = chance_of(-lead) @ points - chance_of(lead) @ (results - points)
            above = int(np.clip((slope > 0).sum(), 1, 32))
            low, high = grid[above - 1], grid[above]
        return float(low + high) / 2

    @property
    def bound(self) -> int:
        """1 if it won every game, -1 if it lost every one, and otherwise 0."""
        return int(self.points.any()) - int((self.results - self.points).any())

    @cached_property
    def weights(self) -> Floats:
        """How far its strength moves with each opponent's."""
        lead = self.strength - self.opponents
        information = self.results * chance_of(lead) * chance_of(-lead)
        information[-1] += 1e-300
        weights: Floats = information / information.sum()
        return weights

    @cached_property
    def margins(self) -> tuple[float, float]:
        """Below and above: the likelihood interval, on the cautious view that a set's games all go the same way."""
        if not self.results.any():
            return WIDEST, WIDEST
        rivals, points, results = self._with_prior
        steps = WIDEST * np.linspace(0, 1, 100) ** 2
        lead = self.strength + np.array([-steps, steps])[..., None] - rivals
        misfit = np.logaddexp(0, -lead) @ points + np.logaddexp(0, lead) @ (results - points)
        deviation = np.sqrt((2 * (misfit - misfit[:, :1]) / self.set_size).clip(0))
        below, above = (float(np.interp(Z_95, side, steps)) for side in deviation)
        return below, above

    @cached_property
    def _with_prior(self) -> tuple[Floats, Floats, Floats]:
        met = self.results > 0
        return (
            np.append(self.opponents[met], 0),
            np.append(self.points[met], PRIOR_DRAWS / 2),
            np.append(self.results[met], PRIOR_DRAWS),
        )
