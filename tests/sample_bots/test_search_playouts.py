"""The playouts work on bits, so these tests hold them to the rules in `protocol`."""

from itertools import product

import numpy as np
import pytest

from protocol.cards import deck_for, in_order
from protocol.messages import PastHand
from protocol.rules import Rules
from protocol.scoring import ending
from protocol.tricks import legal_plays, winning_position
from sample_bots.search.deals import likely_deals, likely_draws
from sample_bots.search.masks import cards_of, hand_of
from sample_bots.search.playout import Playouts
from sample_bots.search.value import game_ends, worth

HAND = "3C 5C KC 3D 9D AD 4H 7H TH QH 3S 9S KS"
AFTER_A_CLUB = HAND.removeprefix("3C ")


def deals_of(decision, count=300):
    """Each deal as a list of hands."""
    deals = likely_deals(decision, count, np.random.default_rng(1))
    return [[cards_of(hand) for hand in deal] for deal in deals.transpose(2, 0, 1)]


def share(deals, seat, card):
    return np.mean([card in deal[seat] for deal in deals])


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("lowest_bid", [0, 1])
@pytest.mark.parametrize("trick", ["", "8D"])
def test_playouts_play_legal_cards_and_give_each_trick_to_its_winner(position, players, lowest_bid, trick):
    count, random = 150, np.random.default_rng(players)
    decision = position("", trick=trick, rules=Rules(players=players))
    deals = likely_deals(decision, count, random)
    bids, luck = (
        random.integers(lowest_bid, 6, (players, count)),
        random.integers(-32768, 32768, (players, count)),
    )
    playouts = Playouts(decision, deals, bids, luck, [False] * players)
    tricks = list(playouts.tricks())
    tricks_won = playouts.tricks_won()

    for number in range(count):
        hands = [cards_of(hand) for hand in deals[..., number]]
        leader, broken, won = decision.trick.leader, False, [0] * players
        hands[leader] += trick.split()
        for columns in tricks:
            played = []
            for step, column in enumerate(columns):
                [card], hand = cards_of(column[:, number]), hands[(leader + step) % players]
                assert card in legal_plays(hand, played, broken)
                hand.remove(card)
                played.append(card)
            broken = broken or any(card[1] == "S" for card in played)
            leader = (leader + winning_position(played)) % players
            won[leader] += 1
        assert not any(hands)
        assert tricks_won[:, number].tolist() == won


@pytest.mark.parametrize("rules", [Rules(players=3), Rules(players=3, floor=-200, max_hands=5, target=499)])
@pytest.mark.parametrize("hands_played", [4, 5])
def test_a_playout_ends_the_game_when_the_rules_do(rules, hands_played):
    sheets = list(product([-200, -199, 499, 500, 501], repeat=3))
    expected = [ending(rules, sheet, hands_played) is not None for sheet in sheets]
    assert game_ends(rules, np.array(sheets).T, hands_played).tolist() == expected


def test_the_last_hand_is_worth_the_game_a_half_or_nothing(position):
    decision = position("", rules=Rules(players=2, max_hands=1), scores=[0, 1])
    bids, tricks_won = np.array([[6, 6, 6], [5, 6, 6]]), np.array([[7, 7, 5], [6, 6, 8]])
    assert worth(decision, bids, [False] * 2, tricks_won) == pytest.approx([1, 0.5, 0], abs=0.01)


@pytest.mark.parametrize(("players", "cards"), [(4, HAND), (3, f"{HAND} 4C 4D 5H 4S")])
def test_a_deal_gives_out_every_card_once(position, players, cards):
    for deal in deals_of(position(cards, rules=Rules(players=players)), 50):
        assert deal[0] == in_order(cards.split())
        assert {len(hand) for hand in deal} == {len(deal[0])}
        assert in_order(card for hand in deal for card in hand) == list(deck_for(players))


def test_nobody_is_dealt_a_suit_that_they_have_shown_out_of(position):
    deals = deals_of(position(AFTER_A_CLUB, played=[(0, "3C 2D 4C 2H")]))
    assert {seat for deal in deals for seat in (1, 2, 3) for card in deal[seat] if card[1] == "C"} == {2}


def test_the_opponent_is_not_dealt_our_discards(position):
    discards = "2C 4C 6C 7C 2D 4D 5D 6D 2H 3H 5H 6H AS"
    deals = deals_of(position(HAND, discards=discards, rules=Rules(players=2)))
    assert all(len(theirs) == 13 and not {*theirs} & {*discards.split(), *ours} for ours, theirs in deals)
    assert share(deals, 1, "QS") > 0.7 > 0.4 > share(deals, 1, "8C")


def test_the_rest_of_the_draw_leaves_out_the_offer(position):
    decision = position("AS", discards="2C", offer="KS", rules=Rules(players=2))
    hands, following = likely_draws(decision, 50, np.random.default_rng(1))
    assert not ((hands[0] | hands[1] | following) & hand_of(["KS", "2C"])).any()
    assert [len(cards_of(cards[:, 0])) for cards in (*hands, following)] == [12, 13, 1]


def test_high_cards_go_to_the_high_bidder_and_not_to_the_nil(position):
    deals = deals_of(position(HAND, bids=[3, 6, 2, 0]))
    assert share(deals, 1, "AS") > 0.6
    assert share(deals, 3, "AS") < 0.05


def test_the_bids_of_a_side_that_has_bid_at_random_say_little(position):
    history = [PastHand([3, 9, 3, 0], [False] * 4, [3, 2, 3, 5], [0, 0])] * 4
    deals = deals_of(position(HAND, bids=[3, 6, None, 0], history=history))
    assert share(deals, 3, "AS") > 0.15


def test_bids_that_no_deal_fits_still_give_many_deals(position):
    assert len({str(deal) for deal in deals_of(position(HAND, bids=[3, 13, 13, 13]))}) > 250
