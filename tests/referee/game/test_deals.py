from collections import Counter
from itertools import pairwise

import pytest

from protocol.cards import deck_for
from protocol.rules import Rules
from referee.game.deals import shuffle
from tests.referee.game.playouts import play_out, set_game


def test_the_shuffle_is_pinned_because_old_records_must_deal_again():
    assert (
        " ".join(shuffle("seed", "0123456789abcdef", 4, 1)[:13]) == "9C TH TC KH AH 7D 4S QC 6D 8H 9S KC AS"
    )


def test_the_seed_the_set_and_the_hand_each_change_the_deck():
    keys = [("a", "b", 1), ("c", "b", 1), ("a", "c", 1), ("a", "b", 2), ("ab", "", 1)]
    assert len({tuple(shuffle(seed, set_id, 4, hand)) for seed, set_id, hand in keys}) == len(keys)


@pytest.mark.parametrize("players", [3, 4])
def test_any_card_is_as_likely_in_any_position_and_after_any_other(players):
    size, decks = len(deck_for(players)), [shuffle("seed", "set", players, hand) for hand in range(1500)]
    expected = len(decks) / size
    for pattern, cells in ((enumerate, size * size), (pairwise, size * (size - 1))):
        counts = Counter(cell for deck in decks for cell in pattern(deck))
        assert len(counts) == cells
        chi_squared = sum((count - expected) ** 2 / expected for count in counts.values())
        mean = cells * (1 - 1 / size)
        assert abs(chi_squared - mean) < 4 * (2 * mean) ** 0.5


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_set_gives_each_bot_each_seat_on_the_same_deals(players):
    rules = Rules(players=players, max_hands=2)
    records = [play_out(set_game(rules, rotation=rotation))[1] for rotation in range(rules.sides)]
    assert len({str([hand.stock or hand.dealt for hand in record.hands]) for record in records}) == 1
    for sitters in zip(*(record.seats for record in records)):
        assert sorted(sitters) == list(records[0].origin.pairing)
    assert len({game for record in records for game in record.game_ids}) == players * rules.sides


def test_with_three_players_every_other_set_goes_round_the_other_way():
    assert set_game(Rules(players=3), set_number=1).seats == ["alice", "bob", "cécile"]
    assert set_game(Rules(players=3), set_number=2).seats == ["cécile", "bob", "alice"]
