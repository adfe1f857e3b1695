from collections import Counter
from itertools import combinations
from math import comb

import pytest

from referee.league.pairings import rounds


def meetings(count, sides):
    one_pass = rounds([f"bot {index}" for index in range(count)], sides)
    for round_ in one_pass:
        playing = [name for pairing in round_ for name in pairing]
        assert len(playing) == len(set(playing))
    pairings = [pairing for round_ in one_pass for pairing in round_]
    assert len(pairings) == len(set(pairings))
    met = Counter(pair for pairing in pairings for pair in combinations(pairing, 2))
    assert len(met) == comb(count, 2)
    return set(met.values())


@pytest.mark.parametrize("count", [2, 3, 4, 5, 20, 21])
def test_every_pair_meets_once(count):
    assert meetings(count, 2) == {1}


@pytest.mark.parametrize("count", range(3, 9))
def test_up_to_eight_bots_play_every_triple(count):
    assert meetings(count, 3) == {count - 2}


@pytest.mark.parametrize("count", [*range(9, 25), 60])
def test_above_eight_bots_every_pair_meets_two_or_three_times(count):
    assert meetings(count, 3) == {2, 3}


def test_the_order_of_the_entrants_does_not_matter():
    assert rounds("dbac", 2) == rounds("abcd", 2)
