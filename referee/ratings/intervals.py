"""95% intervals that take the set, not the game, as the unit.

The variance is a sandwich estimate: each pair of bots contributes the spread that its sets really
showed. Where there are too few sets or upsets to show one, a cautious assumption fills in.
The constants are judged by `benchmarks/coverage.py`.
"""

from dataclasses import dataclass

import numpy as np

from referee.ratings.fit import chances, laplacian, prior_information
from referee.ratings.pools import Floats, Pool

Z_95 = 1.959964

CAUTION = 0.2
"""The weight of the assumption that a set's games all go the same way. A set between equals weighs 0.25."""

FLOOR = 0.75
"""The least variance of a bot's points, for each game of a set: that of 1.5 sets won or lost outright."""


@dataclass(frozen=True)
class Margins:
    """How far the truth may lie from the fit, in log-odds."""

    lead: Floats
    """By pair, how much smaller the row's lead over the column may be. The last of each is the mean of all."""
    covariance: Floats
    """Of the strengths."""


def margins(pool: Pool, strengths: Floats) -> Margins:
    expected = chances(strengths)
    information = pool.results * expected * expected.T
    prior = prior_information(strengths)
    # Column b is how the fit moves when bot b gains a point. A last column stands for the pool's mean.
    response = np.linalg.inv(laplacian(information) + prior).astype(np.float64)
    response = np.column_stack([response, response.mean(axis=1)])
    independent = of_gaps(np.vstack([response, response.mean(axis=0)]))

    def covariance(weights: Floats) -> Floats:
        return response.T @ (laplacian(weights) + prior) @ response

    # A pair's leverage is how far its own games decide its gap: 1 if nothing else links the two.
    # Scaling the caution and the floor by it keeps them from piling up over a bot's many opponents.
    leverage = information * independent[:-1, :-1]
    sets = np.maximum(pool.sets, 1)
    set_size = pool.results / sets
    caution = CAUTION * leverage * set_size
    # The fit leans towards the results, which hides some of their spread.
    spread_if_independent = information * (1 - leverage / sets)
    dispersion = _ratio(_spread(pool, expected) + caution * set_size, spread_if_independent + caution)
    floor = np.minimum(information, FLOOR * leverage * set_size)
    seen, least = covariance(information * dispersion), covariance(floor)
    margin = Z_95 * np.sqrt(np.maximum(of_gaps(seen), of_gaps(least)).clip(0))

    skew = _ratio(_third_moments(information * (expected - expected.T), response), independent**2)
    wider = max(seen, least, key=lambda matrix: of_gaps(matrix).sum())
    return Margins(margin - _shift(margin, skew), wider[:-1, :-1])


def _spread(pool: Pool, expected: Floats) -> Floats:
    """For each pair, the sum over sets of one bot's points above expectation times the other's below.

    With two sides that is the squared residual. With three it also carries the link between
    the three results of one game.
    """
    spread = np.zeros_like(expected)
    for match in pool.matches:
        bots = match.bots.T
        due = [sum(expected[bot, rival] for rival in bots) - 0.5 for bot in bots]
        scored = match.games_by_points.T / 2
        for (one, other), (_, _, _, product, *_) in zip(match.pairs, match.by_pair):
            crossed = due[one] * scored[other] + due[other] * scored[one]
            opposed = crossed - product / 4 - due[one] * due[other] * match.games_squared
            np.add.at(spread, (bots[one], bots[other]), opposed)
    return spread + spread.T


def _third_moments(weights: Floats, response: Floats) -> Floats:
    """For every gap, the sum over pairs a < b of `weights[a, b] * (x[a] - x[b]) ** 3`, where x is the
    difference of the gap's two columns. Expanding the cube leaves only products of matrices."""
    pull = weights.sum(axis=1)[:, None] * response - 3 * weights @ response
    mixed = (response**2).T @ pull + 2 * (response * pull).T @ response
    own = mixed.diagonal() / 3
    moments: Floats = own[:, None] - own - mixed + mixed.T
    return moments


def _shift(margin: Floats, skew: Floats) -> Floats:
    """How far up to move an interval. After 20-0 a lead may be far larger than its fit but not much smaller,
    and a symmetric interval would reach zero. This is Wilson and Hilferty's cube root for a rare event."""
    lopsided = np.maximum(np.abs(skew) * margin / 3, 1e-12)
    shift: Floats = np.sign(skew) * margin * (1 - np.log1p(lopsided) / lopsided)
    return shift


def of_gaps(covariance: Floats) -> Floats:
    """The variance of each difference."""
    own = covariance.diagonal()
    variances: Floats = own[:, None] + own - covariance - covariance.T
    return variances


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where there is nothing to divide by: a bot against itself, or a pair that never met."""
    ratio: Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return ratio
