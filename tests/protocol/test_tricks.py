import pytest

from protocol.cards import deck_for, in_order
from protocol.tricks import legal_plays, winning_position


def legal(held, trick="", broken=False):
    return " ".join(legal_plays(held.split(), trick.split(), broken))


def test_cards_sort_by_suit_and_then_by_rank():
    held = "2S AH TH 9H KC 2D"
    assert " ".join(in_order(held.split())) == "KC 2D 9H TH AH 2S"


def test_three_players_leave_out_the_two_of_clubs():
    assert len(set(deck_for(2))) == len(set(deck_for(4))) == 52
    assert set(deck_for(4)) - set(deck_for(3)) == {"2C"}


def test_a_seat_must_follow_suit_but_need_not_beat_the_trick():
    assert legal("2C 3H AH AS", trick="KH") == "3H AH"


def test_the_suit_to_follow_is_the_one_led_even_after_a_trump():
    assert legal("2C 3H AS", trick="KH 2S", broken=True) == "3H"


def test_a_void_seat_may_trump_or_discard():
    assert legal("2C 3D AS", trick="KH") == "2C 3D AS"


def test_spades_cannot_be_led_before_they_are_broken():
    assert legal("2C KH AS") == "2C KH"


def test_spades_can_be_led_once_broken():
    assert legal("2C KH AS", broken=True) == "2C KH AS"


def test_a_leader_with_nothing_but_spades_may_lead_one():
    assert legal("2S AS") == "2S AS"


@pytest.mark.parametrize(
    ("trick", "winner"),
    [
        ("9H TH 2H 8H", "TH"),
        ("2H AC AD KC", "2H"),
        ("AH KH 2S QH", "2S"),
        ("AH 3S 2S 4S", "4S"),
        ("2S AH AD", "2S"),
        ("KD AD", "AD"),
    ],
)
def test_the_highest_spade_wins_or_else_the_highest_of_the_suit_led(trick, winner):
    assert trick.split()[winning_position(trick.split())] == winner
