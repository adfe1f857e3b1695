from protocol.rules import Rules
from sample_bots.heuristic import bid, blind, draw, play
from sample_bots.heuristic.counting import Count

LOW = "2C 3C 5C 7C 2D 4D 6D 3H 4H 6H 8H 2S 4S"
MIDDLING = "3C 8C AC 2D 9D KD 4H JH KH 3S 7S 9S QS"
TWO = Rules(players=2)


def test_a_king_is_master_once_the_ace_is_gone(position):
    assert Count(position("KH 2C")).above("KH") == 1
    assert Count(position("KH 2C", played=[(1, "AH 2H 3H 4H")])).above("KH") == 0


def test_a_seat_that_did_not_follow_is_void(position):
    assert Count(position("KH 2C", played=[(1, "AH 2D 3H 4H")])).voids == [set(), set(), {"H"}, set()]


def test_sure_spades_allow_for_every_missing_honour(position):
    assert Count(position("AS QS JS 2S")).sure_spades() == 2
    assert Count(position("KS 2S")).sure_spades() == 0


def test_a_stronger_hand_bids_more(position):
    assert 2 <= bid(position(MIDDLING)) <= 4
    assert bid(position("AC KC 2D AD 3H AH 2S 5S 9S JS QS KS AS")) >= 8


def test_a_hand_of_low_cards_bids_nil(position):
    assert bid(position(LOW)) == 0


def test_the_ace_of_spades_never_bids_nil(position):
    assert bid(position(LOW.replace("4S", "AS"))) > 0


def test_nil_is_not_bid_when_the_house_pays_nothing_for_it(position):
    guarded_ace = LOW.replace("7C", "AC")
    assert bid(position(guarded_ace)) == 0
    assert bid(position(guarded_ace, rules=Rules(nil=0))) > 0


def test_nil_is_not_bid_opposite_a_nil(position):
    assert bid(position(LOW, bids=[None, None, 0, 4])) > 0


def test_nil_is_not_risked_when_a_plain_bid_wins_the_game(position):
    assert bid(position(LOW, bids=[None, 3, 5, 3], scores=[460, 200])) > 0


def test_blind_nil_is_a_last_chance(position):
    rules = Rules(blind_nil=200)
    assert blind(position("", rules=rules, scores=[290, 470]))
    assert not blind(position("", rules=rules, scores=[20, 200]))
    assert not blind(position("", rules=rules, scores=[290, 470], bids=[None, None, 0, None]))


def test_the_draw_keeps_spades_and_aces_and_passes_small_cards(position):
    kept = [offer for offer in ["3S", "AH", "4D", "8C"] if draw(position("", rules=TWO, offer=offer))]
    assert kept == ["3S", "AH"]


def test_a_jack_is_kept_once_the_cards_above_it_are_known(position):
    assert not draw(position("2C 3C", rules=TWO, discards="4D 5D", offer="JH"))
    assert draw(position("AH KH", rules=TWO, discards="QH 5D", offer="JH"))


def test_the_last_seat_wins_as_cheaply_as_it_can(position):
    assert play(position(MIDDLING, trick="5H 2H 9H", bids=[3, 3, 3, 3])) == "JH"


def test_a_partners_winner_is_not_overtaken(position):
    assert play(position(MIDDLING, trick="5H TH 9H", bids=[3, 3, 3, 3])) == "4H"


def test_a_void_is_ruffed_with_the_lowest_spade(position):
    assert play(position("2C 5C 3S 9S", trick="AH 2H 9H", bids=[3, 3, 3, 3])) == "3S"


def test_a_master_is_not_led_into_an_opponents_void(position):
    lead = play(position("AH 3C 4C 5C", played=[(0, "KH 2D 3H 4H")], bids=[3, 3, 3, 3]))
    assert lead != "AH"


def test_a_nil_sheds_its_highest_loser(position):
    assert play(position(MIDDLING, trick="QH", bids=[0, 3, 3, 3])) == "JH"


def test_a_nil_discards_from_its_most_dangerous_suit(position):
    assert play(position("2C 3C 4C AC KD", trick="5H", bids=[0, 3, 3, 3])) == "KD"


def test_a_partners_nil_is_overtaken(position):
    assert play(position(MIDDLING, trick="5H TH 9H", bids=[3, 3, 0, 3])) == "JH"


def test_a_partners_nil_is_covered_high_before_it_plays(position):
    assert play(position(MIDDLING, trick="5H", bids=[3, 3, 0, 3])) == "KH"


def test_an_opponents_nil_is_left_to_win_the_trick(position):
    assert play(position(MIDDLING, trick="5H 2H 9H", bids=[3, 3, 3, 0])) == "4H"


def test_a_low_card_is_led_at_an_opponents_nil(position):
    assert play(position(MIDDLING, bids=[3, 0, 3, 3])) in {"2D", "3C"}


def test_a_made_contract_ducks_unless_bags_are_free(position):
    made = {"trick": "5H 2H 9H", "bids": [1, 1, 1, 1], "tricks_won": [1, 1, 1, 1], "bags": [8, 0]}
    assert play(position("4H 8H KH 2C", **made)) == "8H"
    assert play(position("4H 8H KH 2C", **made, rules=Rules(bag_penalty=0))) == "KH"


def test_a_bag_is_taken_to_set_the_opponents(position):
    tight = position("4H KH", trick="5H 2H 9H", bids=[3, 3, 3, 4], tricks_won=[3, 3, 3, 2])
    assert play(tight) == "KH"
