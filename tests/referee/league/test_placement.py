from collections import Counter

import numpy as np
import pytest

from benchmarks.adaptive import Field
from benchmarks.ladder import FULL_RUN, place
from referee.ratings.tally import Tally


@pytest.mark.slow
def test_a_new_version_meets_bots_of_its_strength_in_under_a_twentieth_of_a_full_run():
    bots, tally = Field(30, 300, 0, np.random.default_rng(1)), Tally()
    place(bots, tally, bots.names)
    new = int(np.flatnonzero(bots.places == 3)[0])
    tally = tally.without({bots.names[new]})
    assert FULL_RUN / 21 < place(bots, tally, [bots.names[new]]) < FULL_RUN / 20
    sets = Counter()
    for pairing, totals in tally.pairings.items():
        if bots.names[new] in pairing:
            sets[max(bots.places[int(name)] for name in pairing) <= 15] += totals[0]
    assert sets[True] > 2 * sets[False]
