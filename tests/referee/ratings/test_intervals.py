from itertools import combinations, product

import numpy as np
import pytest

from referee.ratings.intervals import _third_moments


def test_the_expanded_cube_equals_the_sum_over_pairs():
    rng = np.random.default_rng(1)
    weights, response = rng.normal(size=(4, 4)), rng.normal(size=(4, 5))
    weights = weights - weights.T
    moments = _third_moments(weights, response)
    for one, other in product(range(5), repeat=2):
        x = response[:, one] - response[:, other]
        direct = sum(weights[a, b] * (x[a] - x[b]) ** 3 for a, b in combinations(range(4), 2))
        assert moments[one, other] == pytest.approx(direct, abs=1e-9)
