"""How likely each bot is to deserve each place."""

import numpy as np

from referee.ratings.estimate import Estimate
from referee.ratings.pools import Floats

COVERAGE = 0.95
_DRAWS = 2000


def place_chances(estimate: Estimate) -> Floats:
    """A row for each bot that is not provisional, and a column for each place among those."""
    strengths = estimate.plausible_strengths(_DRAWS)[:, ~estimate.provisional]
    count = strengths.shape[1]
    cells = np.argsort(-strengths, axis=1) * count + np.arange(count)
    return np.bincount(cells.ravel(), minlength=count * count).reshape(count, count) / _DRAWS


def plausible_places(chances: Floats, rank: int) -> tuple[int, int]:
    """The run of places around a bot's rank whose chance is nearest to 95%.

    Places are whole numbers, so a run that held at least 95% would on average hold far more.
    """
    of_place = [-1.0, *chances.tolist(), -1.0]
    best = worst = rank
    held = of_place[rank]
    while True:
        upwards = of_place[best - 1] > of_place[worst + 1] or (worst == len(chances) and best > 1)
        more = of_place[best - 1 if upwards else worst + 1]
        if more < 0 or held + more / 2 >= COVERAGE:
            return best, worst
        held += more
        best, worst = (best - 1, worst) if upwards else (best, worst + 1)
