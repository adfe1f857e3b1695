import json

import pytest

from protocol.cards import deck_for
from protocol.rules import Rules
from referee.game.game import Game, default_move
from referee.game.illegal import why_illegal
from referee.game.views import Views


def new_game(top="", absent=(), **house):
    """Every hand's deck has the cards of `top` first, and the rest in order."""
    rules, first = Rules(**house), top.split()
    deck = first + [card for card in deck_for(rules.players) if card not in first]
    return Game(rules, lambda _: deck, absent)


def make(game, *moves):
    for move in moves:
        assert move in game.turn[2]
        game.advance(move)


def play_on(game, until=lambda game: False):
    """Make default moves, and return the seats that were asked."""
    asked = []
    while game.turn and not until(game):
        asked.append(game.turn[0])
        game.advance(default_move(game.turn))
    return asked


def fault(game, seat, times=1):
    for _ in range(times):
        play_on(game, until=lambda game: game.turn[0] == seat)
        game.fault("timeout", "too slow")


def request(game):
    return json.loads(Views(game, ["a", "b", "c", "d"], 500).request(game.turn))


def second_hand(scores, **house):
    """A game at the start of its second hand, whose first has led to these scores."""
    trial = new_game(**house)
    play_on(trial, until=lambda game: game.history)
    game = new_game(**house)
    game.scores = [wanted - gained for wanted, gained in zip(scores, trial.scores)]
    play_on(game, until=lambda game: game.history)
    return game


@pytest.mark.parametrize(("players", "cards"), [(4, 13), (3, 17)])
def test_the_last_seat_deals_first_and_seat_0_gets_the_top_card(players, cards):
    game = new_game("AS KS", players=players)
    assert game.hand.dealer == players - 1
    assert [len(held) for held in game.hand.cards] == [cards] * players
    assert "AS" in game.hand.cards[0]
    assert "KS" in game.hand.cards[1]


def test_the_deal_moves_clockwise_and_the_dealers_left_gets_the_first_card_bid_and_lead():
    game = second_hand([0, 0], top="AS")
    assert game.hand.dealer == 0
    assert "AS" in game.hand.cards[1]
    assert play_on(game, until=lambda game: game.hand.plays) == [1, 2, 3, 0, 1]


@pytest.mark.parametrize(("players", "most"), [(4, 13), (3, 17)])
def test_any_bid_up_to_the_cards_held_is_legal_whatever_the_others_bid(players, most):
    game = new_game(players=players)
    make(game, most)
    assert request(game)["legal"] == list(range(most + 1))
    assert request(game)["bids"][:3] == [most, None, None]


def test_the_winner_of_a_trick_leads_the_next():
    game = new_game("3H 4H AH 2H")
    make(game, 3, 3, 3, 3, "3H", "4H", "AH", "2H")
    assert game.turn[0] == 2
    assert request(game)["tricks"] == [{"leader": 0, "cards": ["3H", "4H", "AH", "2H"], "winner": 2}]
    assert request(game)["tricks_won"] == [0, 0, 1, 0]


def test_a_trump_breaks_spades_for_that_hand_only():
    game = new_game(" ".join(f"{rank}C {rank}D {rank}H {rank}S" for rank in "23456789TJQKA"), target=9999)
    make(game, 3, 3, 3, 3, "2C", "2D", "2H")
    assert not request(game)["spades_broken"]
    make(game, "2S")
    assert request(game)["spades_broken"]
    play_on(game, until=lambda game: game.history)
    assert not request(game)["spades_broken"]


def test_a_seat_with_one_legal_move_is_not_asked():
    game = new_game()
    while not game.history:
        assert len(game.turn[2]) > 1
        game.advance(default_move(game.turn))
    assert len(game.hands[0].plays) == 52


def test_keeping_the_offer_discards_the_next_card_and_refusing_it_takes_the_next():
    game = new_game("AS 2C 3D KH 7H", players=2)
    assert (game.turn[0], request(game)["offer"], request(game)["legal"]) == (0, "AS", [True, False])
    make(game, True)
    assert [request(game)[field] for field in ("seat", "offer", "cards", "discards")] == [1, "3D", [], []]
    make(game, False)
    assert [request(game)[field] for field in ("offer", "cards", "discards")] == ["7H", ["AS"], ["2C"]]
    make(game, True)
    assert [request(game)[field] for field in ("cards", "discards")] == [["KH"], ["3D"]]


def test_after_13_draws_each_the_bidding_begins():
    game = new_game(players=2)
    assert play_on(game, until=lambda game: game.turn[1] == "bid") == [0, 1] * 13
    body = request(game)
    assert (body["seat"], len(body["cards"]), len(body["discards"])) == (0, 13, 13)
    assert "offer" not in body


def test_a_seat_cannot_tell_whether_its_opponent_kept_a_card():
    kept, refused = new_game(players=2), new_game(players=2)
    make(kept, True)
    make(refused, False)
    assert request(kept) == request(refused)


def test_four_players_get_no_fields_of_the_draw():
    assert not {"offer", "discards"} & request(new_game()).keys()


def test_both_partners_100_behind_are_asked_about_blind_nil_before_they_see_a_card():
    game = second_hand([0, 100], blind_nil=200)
    for seat in (2, 0):
        assert game.turn[:2] == (seat, "blind")
        assert (request(game)["cards"], request(game)["legal"]) == ([], [False, True])
        make(game, True)
    assert (request(game)["bids"], request(game)["blind"]) == ([0, None, 0, None], [True, False, True, False])
    assert play_on(game, until=lambda game: game.turn[1] == "play") == [1, 3]


def test_a_seat_that_declines_blind_nil_bids_as_usual():
    game = second_hand([0, 100], blind_nil=200)
    make(game, False, False)
    assert play_on(game, until=lambda game: game.turn[1] == "play") == [1, 2, 3, 0]


def test_nobody_is_asked_about_blind_nil_when_99_behind_or_without_the_house_rule():
    assert second_hand([0, 99], blind_nil=200).turn[1] == "bid"
    assert second_hand([0, 300]).turn[1] == "bid"


def test_with_two_players_blind_nil_comes_before_the_draw_which_still_takes_place():
    game = second_hand([0, 100], players=2, blind_nil=200)
    assert game.turn[:2] == (0, "blind")
    assert "offer" not in request(game)
    make(game, True)
    assert play_on(game, until=lambda game: game.turn[1] == "play") == [1, 0] * 13 + [1]


@pytest.mark.parametrize(
    ("scores", "house", "reason", "places"),
    [
        ([480, 500], {}, "target", [2, 1]),
        ([200, 10], {"target": 200}, "target", [1, 2]),
        ([-200, 10], {"floor": -200}, "floor", [2, 1]),
        ([10, 10], {"max_hands": 1}, "max_hands", [1, 1]),
    ],
)
def test_the_game_ends_after_the_hand_that_meets_an_ending(scores, house, reason, places):
    game = second_hand(scores, **house)
    assert (game.turn, game.result.reason, game.result.places) == (None, reason, places)


def test_a_tie_above_the_target_is_played_off():
    assert second_hand([520, 520]).result is None


@pytest.mark.parametrize(
    ("question", "legal", "move"),
    [
        ("bid", range(14), 1),
        ("draw", [True, False], True),
        ("blind", [False, True], False),
        ("play", ["AC", "TD", "9H"], "9H"),
        ("play", ["4C", "3D", "3H", "3S"], "3D"),
        ("play", ["3C", "2S"], "2S"),
    ],
)
def test_the_default_move(question, legal, move):
    assert default_move((0, question, legal)) == move


def test_a_fault_is_recorded_and_the_default_move_is_made():
    game = new_game()
    make(game, 4)
    game.fault("malformed", "not JSON")
    (only,) = game.faults
    assert (only.seat, only.hand_number, only.move, only.kind) == (1, 1, 1, "malformed")
    assert request(game)["bids"] == [4, 1, None, None]


def test_a_faults_move_counts_blind_answers_draws_spoken_bids_and_cards():
    game = second_hand([0, 100], players=2, blind_nil=200)
    make(game, True)
    play_on(game, until=lambda game: game.hand.plays)
    game.fault("timeout", "too slow")
    assert game.faults[0].move == 1 + 26 + 1 + 1


def test_only_the_faulting_seat_hears_of_its_fault_and_only_once():
    game = new_game()
    game.fault("illegal", "bid 14")
    heard = []
    while not game.history:
        body = request(game)
        heard.append((body["seat"], body["last_fault"]))
        game.advance(default_move(game.turn))
    assert heard[3] == (0, {"kind": "illegal", "detail": "bid 14"})
    assert sum(last_fault is not None for _, last_fault in heard) == 1


def test_partners_share_three_faults_and_the_third_forfeits_the_game():
    game = new_game("3H")
    for _ in range(4):
        game.fault("timeout", "too slow")
    assert game.result is None
    game.fault("timeout", "too slow")
    assert (game.turn, game.result.reason, game.result.places) == (None, "forfeit", [2, 1])
    (hand,) = game.hands
    assert (hand.scores, hand.bids, len(hand.plays)) == (None, [1, 1, 1, 1], 1)


def test_a_side_that_forfeits_loses_even_when_ahead():
    game = second_hand([400, 0])
    fault(game, seat=0, times=3)
    assert (game.result.scores, game.result.places) == ([400, 0], [2, 1])


def test_with_three_players_the_referee_plays_a_forfeited_seat_whose_score_ends_nothing():
    game = second_hand([490, 0, 0], players=3, max_hands=3, floor=-1000)
    fault(game, seat=0, times=3)
    assert request(game)["forfeited"] == [True, False, False]
    game.scores = [5000, 0, 0]
    assert set(play_on(game)) == {1, 2}
    assert (game.result.reason, game.result.places[0], game.hands[2].bids[0]) == ("max_hands", 3, 1)


def test_a_forfeited_score_cannot_reach_the_floor():
    game = second_hand([-900, 0, 0], players=3, floor=-200, absent=[0])
    assert game.result is None


def test_of_two_sides_that_forfeit_the_earlier_is_placed_lower():
    game = new_game(players=3)
    fault(game, seat=1, times=3)
    fault(game, seat=0, times=3)
    assert (game.result.reason, game.result.places) == ("forfeit", [2, 3, 1])


@pytest.mark.parametrize(
    ("players", "absent", "places"), [(4, [0], [2, 1]), (2, [0, 1], [1, 1]), (3, [0, 2], [2, 1, 2])]
)
def test_no_hand_is_dealt_unless_two_sides_are_present(players, absent, places):
    game = new_game(players=players, absent=absent)
    assert (game.turn, game.hands, game.result.reason, game.result.places) == (None, [], "forfeit", places)


def test_an_illegal_move_is_explained():
    game = new_game("3H 4H AH 2H AS 8H")

    def why(move):
        return why_illegal(game.hand, game.turn, move)

    assert why(14) == "bid 14, but a bid must be from 0 to 13"
    assert why(10**300) == "bid a huge number, but a bid must be from 0 to 13"
    make(game, 3, 3, 3, 3)
    assert why("AS").startswith("led AS, but spades are not broken and you hold 4C 8C")
    make(game, "3H")
    assert why("5C") == "played 5C, but hearts were led and you hold 4H 6H 8H JH"
    assert why("AH") == "played AH, which you do not hold; the legal cards are 4H 6H 8H JH"
