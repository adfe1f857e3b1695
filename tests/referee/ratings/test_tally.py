import pickle
import random
from itertools import chain

from referee.game.records import FaultySeat, Places, Summary
from referee.ratings.standings import standings
from referee.ratings.tally import Tally, tally_of


def game(set_id, seats, places, faults=()):
    return Summary(set_id, tuple(seats), Places(tuple(places)), tuple(map(FaultySeat, faults)))


def mixed_sets():
    """Sets of one to four games, at all three table sizes, with draws and faults."""
    rng = random.Random(1)
    sets = []
    for number in range(300):
        sides, copies = rng.choice([(2, 1), (2, 2), (3, 1)])
        bots = rng.sample("abcdefg", sides)
        sets.append(
            [
                game(number, rng.sample(bots, sides) * copies, rng.choices([1, 2, 3], k=sides), [0][:turn])
                for turn in range(rng.randint(1, 4))
            ]
        )
    return sets


def test_the_same_results_in_another_order_give_exactly_the_same_standings():
    games = list(chain(*mixed_sets()))
    table = standings(tally_of(games))
    for seed in range(5):
        random.Random(seed).shuffle(games)
        assert standings(tally_of(games)) == table


def test_sets_may_be_added_one_by_one_and_tallies_merged():
    sets = mixed_sets()
    halves = Tally(), Tally()
    for number, games in enumerate(sets):
        halves[number % 2].add_set(games)
    second = standings(halves[1])
    halves[0].merge(pickle.loads(pickle.dumps(halves[1])))
    assert halves[0].games == sum(map(len, sets))
    assert standings(halves[0]) == standings(tally_of(chain(*sets)))
    assert standings(halves[1]) == second


def test_one_set_id_among_other_bots_is_another_set():
    shared = [game(1, "ab", (1, 2)), game(1, "bc", (1, 2)), game(1, "ba", (1, 2)), game(1, "abc", (3, 2, 1))]
    apart = [game(1, "ab", (1, 2)), game(2, "bc", (1, 2)), game(1, "ba", (1, 2)), game(3, "abc", (3, 2, 1))]
    at_once = Tally()
    at_once.add_set(shared)
    assert at_once.pairings == tally_of(shared).pairings == tally_of(apart).pairings


def test_an_empty_set_adds_nothing():
    tally = Tally()
    tally.add_set([])
    assert (tally.games, standings(tally).standings) == (0, [])


def test_a_tally_does_not_grow_with_the_number_of_games():
    tally, sizes = Tally(), []
    for _ in range(20):
        for games in mixed_sets():
            tally.add_set(games)
        sizes.append(len(pickle.dumps(tally)))
    assert sizes[-1] < 1.5 * sizes[0]


def test_a_fault_of_either_partner_counts_against_their_bot():
    table = standings(tally_of([game(1, "baba", (2, 1), faults=[0, 2, 2, 3])]))
    assert {row.name: row.faults for row in table.standings} == {"a": 1, "b": 3}
