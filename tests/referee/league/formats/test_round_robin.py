from collections import Counter
from itertools import combinations

import pytest

from referee.league.settings import Schedule
from tests.referee.league.formats.playing import by_strength, plan_of, play

GAMES = by_strength(Counter())


@pytest.mark.parametrize(
    ("names", "players", "pairings"), [("cabd", 4, "ac bc cd"), ("cabd", 3, "abc acd bcd"), ("cab", 3, "abc")]
)
def test_in_a_gauntlet_the_first_bot_meets_all_the_others_equally(names, players, pairings):
    _, stored = play(plan_of(names, Schedule("gauntlet"), players, sets=2), GAMES)
    assert Counter("".join(pairing) for pairing, _ in stored) == dict.fromkeys(pairings.split(), 2)


@pytest.mark.parametrize("players", [3, 4])
def test_a_bot_that_joins_plays_only_what_is_missing_and_meets_everyone(players):
    _, before = play(plan_of("bcdefghijk", Schedule(), players), GAMES)
    _, after = play(plan_of("bcdefghijka", Schedule(earlier_sizes=(10,)), players), GAMES, stored=before)
    added = [pairing for pairing, _ in after.keys() - before.keys()]
    assert all("a" in pairing for pairing in added)
    assert {pair[1] for pairing in added for pair in combinations(pairing, 2) if pair[0] == "a"} == {
        *"bcdefghijk"
    }
