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

STRETCH = 1.1
"""When mostly neighbours play, the table may stretch by this much for each bot, times its scale's variance."""

_USUAL_MATCH_UP = 0.05
"""Keeps the few pairs with the most games from deciding the estimate of the match-up variance alone."""
_MATCH_UP_DOUBT = 200
"""Pulls that estimate towards zero while few pairs have had several sets."""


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
    response = _response(information, prior)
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
    spread = _spread(pool, expected)
    dispersion = _ratio(spread + caution * set_size, spread_if_independent + caution)
    floor = np.minimum(information, FLOOR * leverage * set_size)
    uneven = _from_uneven_play(pool, strengths, _match_up(pool, expected, spread, leverage), response)
    seen, least = covariance(information * dispersion) + uneven, covariance(floor) + uneven
    margin = Z_95 * np.sqrt(np.maximum(of_gaps(seen), of_gaps(least)).clip(0))

    skew = _ratio(_third_moments(information * (expected - expected.T), response), independent**2)
    wider = max(seen, least, key=lambda matrix: of_gaps(matrix).sum())
    return Margins(margin - _shift(margin, skew), wider[:-1, :-1])


def _response(information: Floats, prior: Floats) -> Floats:
    """Column b is how the fit moves when bot b gains a point. A last column stands for the pool's mean."""
    response = np.linalg.inv(laplacian(information) + prior).astype(np.float64)
    return np.column_stack([response, response.mean(axis=1)])


def match_up_variance(pool: Pool, strengths: Floats, covariance: Floats) -> float:
    """How far pairs surely stray from their ratings beyond chance, as when A beats B, B beats C and C beats A."""
    expected = chances(strengths)
    leverage = pool.results * expected * expected.T * of_gaps(covariance)
    return _match_up(pool, expected, _spread(pool, expected), leverage, less_errors=1.5)


def _match_up(
    pool: Pool, expected: Floats, spread: Floats, leverage: Floats, less_errors: float = 0
) -> float:
    """A pair's sets stray from the ratings in the same direction only if the pair has an edge of its own."""
    information, repeated = pool.results * expected * expected.T, 1 - 1 / np.maximum(pool.sets, 1)
    agreement = (pool.points - pool.results * expected) ** 2 - spread + leverage * spread * repeated
    weights = 1 / (1 + _USUAL_MATCH_UP * information) ** 2
    evidence = (weights * information**2 * repeated * (1 - leverage) ** 2).sum()
    error = 2 * np.sqrt(((weights * information * (1 - leverage)) ** 2 * repeated).sum())
    return max(0.0, float(((weights * agreement).sum() - less_errors * error) / (evidence + _MATCH_UP_DOUBT)))


def _from_uneven_play(pool: Pool, strengths: Floats, match_up: float, response: Floats) -> Floats:
    """The covariance by which this fit may part from that of a round robin. In a round robin it is nothing.

    A bot that played only some of the others may have an edge over just those. And where the results chose the
    pairings, a lucky bot moved up and never again met those that it left behind, which stretches the table.
    """
    expected = chances(strengths)
    played = pool.results * expected * expected.T
    even = pool.results.sum() / (pool.results.size - len(pool.results)) * expected * expected.T
    np.fill_diagonal(even, 0)
    even_response = _response(even, prior_information(strengths))
    crossed = response.T @ laplacian(played * even) @ even_response
    ours, theirs = (
        response.T @ laplacian(played**2) @ response,
        even_response.T @ laplacian(even**2) @ even_response,
    )

    centred = strengths - strengths.mean()
    scale_variance = centred @ (response - even_response)[:, :-1] @ centred / (centred @ centred + 1e-9) ** 2
    stretch = np.append(centred, 0) * np.clip(STRETCH * len(centred) * scale_variance, 0, 0.3)
    covariance: Floats = match_up * (ours + theirs - crossed - crossed.T) + np.outer(stretch, stretch)
    return covariance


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
