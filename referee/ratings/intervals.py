"""95% margins of error that take the set, not the game, as the unit."""

import numpy as np

from referee.ratings.fit import chances, laplacian, prior_information
from referee.ratings.pools import Floats, Pool

Z_95 = 1.959964
C = 0.5
T = 1.0
F = 0.5
POOL = 0.0


def margins(pool: Pool, strengths: Floats) -> tuple[Floats, Floats]:
    expected = chances(strengths)
    information = pool.results * expected * expected.T
    prior = prior_information(strengths)
    inverse = np.linalg.inv(laplacian(information) + prior)
    leverage = information * _of_differences(inverse)
    sets = np.maximum(pool.sets, 1)
    size = pool.results / sets
    seen = _spread(pool, expected)
    due = information * (1 - leverage / sets)
    assumed = C * leverage * size
    d = (seen + assumed) / np.maximum(due + assumed, 1e-300)

    def var(w: Floats) -> Floats:
        cov = inverse @ (laplacian(w) + prior) @ inverse
        cov = cov - cov.mean(0) - cov.mean(1)[:, None] + cov.mean()
        return np.vstack([cov.diagonal(), _of_differences(cov)])

    v = var(information * d)
    fl = var(np.minimum(information, F * leverage * size))
    v = np.maximum(v, fl)
    df = np.maximum(var(information), 1e-300) / np.maximum(var(information * leverage / sets), 1e-300)
    m = Z_95 * np.sqrt(np.maximum(v, 0)) * (1 + T / (df + 3))
    return m[0], m[1:]


def _of_differences(covariance: Floats) -> Floats:
    own = covariance.diagonal()
    variances: Floats = own[:, None] + own - 2 * covariance
    return variances


def _spread(pool: Pool, expected: Floats) -> Floats:
    spread = np.zeros_like(expected)
    for match in pool.matches:
        bots = match.bots.T
        due = [sum(expected[bot, rival] for rival in bots) - 0.5 for bot in bots]
        scored = match.games_by_points.T / 2
        for (one, other), (*_, product) in zip(match.pairs, match.by_pair):
            crossed = due[one] * scored[other] + due[other] * scored[one]
            opposed = crossed - product / 4 - due[one] * due[other] * match.games_squared
            np.add.at(spread, (bots[one], bots[other]), opposed)
    return spread + spread.T
