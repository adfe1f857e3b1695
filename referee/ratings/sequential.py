"""Which of two bots is stronger: a generalised sequential probability ratio test on duplicate sets.

A set gives the first bot 0 to 4 half points, and `counts` says how many sets gave each. A hypothesis fixes
only the mean score. Its likelihood is that of the best distribution with this mean, which may put weight
on results that were never seen. So no variance is estimated, and a run of equal results is no special case.
"""

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from referee.ratings.pools import Floats

FALSE_VERDICTS = 0.05
"""The chance of a verdict between equal bots, half of it for each."""
MISSES = 0.05
"""The chance of calling bots level when one leads by the margin."""
WIDE_LEAD = 200.0
WIDE_SHARE = 0.2
"""The weight of a second alternative, a wide lead, which ends a mismatch several times sooner."""

SCORES = np.linspace(0, 1, 5)
_PRIOR = np.array([0.25, 0, 0, 0, 0.25])  # keeps the Elo of a sweep finite
_INTERVAL_MISFIT = 1.96**2 / 2


class Verdict(IntEnum):
    OPEN = 0
    FIRST = 1
    SECOND = 2
    LEVEL = 3


def verdicts(counts: ArrayLike, margin: float) -> NDArray[np.int64]:
    """A `Finding` for each row of counts."""
    wide = max(margin, WIDE_LEAD)
    means = np.array([score_of(lead) for lead in (0, margin, -margin, wide, -wide)])
    rows = np.asarray(counts, dtype=float)
    misfits = _misfit(rows, means[:, None] if rows.ndim > 1 else means).T
    ratios = misfits[..., :1] - misfits[..., 1:]
    narrow = ratios[..., :2]
    evidence = np.logaddexp(narrow + math.log(1 - WIDE_SHARE), ratios[..., 2:] + math.log(WIDE_SHARE))
    ahead = evidence >= math.log(2 / FALSE_VERDICTS)
    level = (narrow <= math.log(MISSES)).all(axis=-1)
    return np.select([ahead[..., 0], ahead[..., 1], level], [Verdict.FIRST, Verdict.SECOND, Verdict.LEVEL])


def lead(counts: Sequence[int]) -> tuple[float, float, float]:
    """The first bot's lead in Elo, and the ends of its 95% likelihood interval."""
    sets = np.asarray(counts) + _PRIOR
    mean = float(sets @ SCORES / sets.sum())
    inside, outside = np.array([mean, mean]), np.array([0.0, 1.0])
    for _ in range(24):
        middle = (inside + outside) / 2
        fits = _misfit(sets, middle) <= _INTERVAL_MISFIT
        inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
    return elo_of(mean), elo_of(inside[0]), elo_of(inside[1])


def score_of(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def elo_of(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def _misfit(counts: Floats, means: Floats) -> Floats:
    """How much log-likelihood it costs to hold the mean score at each of `means`.

    By duality this is the most that a steady bet against that mean would have won, in logarithms,
    among the stakes that no result can bankrupt. The winnings are concave in the stake.
    """
    seen = [(counts[..., i], score - means) for i, score in enumerate(SCORES) if counts[..., i].any()]
    weighted = [(sets * gain, gain) for sets, gain in seen]
    low, high = -1 / (1 - means), 1 / means
    stake, step = (low + high) / 2, (high - low) / 4
    for _ in range(20):
        slope = sum(total / (1 + stake * gain) for total, gain in weighted)
        stake, step = stake + np.copysign(step, slope), step / 2
    return sum((sets * np.log1p(stake * gain) for sets, gain in seen), np.zeros_like(stake))
