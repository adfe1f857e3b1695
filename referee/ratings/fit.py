"""The Bradley-Terry fit. Strengths are in log-odds: a beats b with chance 1 / (1 + exp(b - a))."""

import numpy as np

from referee.errors import RefereeFailure
from referee.ratings.pools import Floats, Pool

PRIOR_DRAWS = 0.25
"""Each bot is credited with this much of a drawn game against a bot of strength 0.
A whole draw pulls a wide field together by more than its intervals allow for."""

TOLERANCE = 1e-5
LONGEST_STEP = 4.0
MOST_STEPS = 2000


def fit(pool: Pool) -> Floats:
    """The most likely strengths, by Newton's method. The prior makes the maximum finite and unique."""
    points = pool.points
    strengths = np.zeros(len(pool.names))
    for _ in range(MOST_STEPS):
        expected = chances(strengths)
        # Not points minus expected points, which loses its digits when a score is lopsided.
        surprise = points * expected.T
        slope = (surprise - surprise.T).sum(axis=1) + PRIOR_DRAWS * (0.5 - chance_of(strengths))
        curvature = laplacian(pool.results * expected * expected.T) + prior_information(strengths)
        step = np.linalg.solve(curvature, slope)
        length = np.abs(step).max()
        # Over a step of 0.25 a bot the curvature changes by less than a factor of 2, so the fit improves.
        if length > 0.25:
            step *= min(1, LONGEST_STEP / length)
            misfit = _misfit(points, strengths)
            while np.abs(step).max() > 0.25 and _misfit(points, strengths + step) >= misfit:
                step /= 2
        strengths = strengths + step
        if slope @ step < TOLERANCE**2:
            return strengths
    raise RefereeFailure(
        f"The ratings of {len(pool.names)} bots did not settle. Please report this as a bug."
    )


def chances(strengths: Floats) -> Floats:
    """The score that each row's bot is expected to make against each column's."""
    return chance_of(strengths[:, None] - strengths)


def laplacian(weights: Floats) -> Floats:
    """Turn a weight for each pair's difference in strength into a matrix over the strengths."""
    matrix: Floats = np.diag(weights.sum(axis=1)) - weights
    return matrix


def prior_information(strengths: Floats) -> Floats:
    return np.diag(PRIOR_DRAWS * chance_of(strengths) * chance_of(-strengths))


def chance_of(lead: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(np.minimum(-lead, 700)))
    return chance


def _misfit(points: Floats, strengths: Floats) -> float:
    """Minus the log of the likelihood, with the prior."""
    prior = PRIOR_DRAWS / 2 * np.log(chance_of(strengths) * chance_of(-strengths)).sum()
    return -float((points * np.log(chances(strengths))).sum() + prior)
