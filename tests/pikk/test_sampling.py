from collections import Counter
from itertools import permutations
from random import Random

import msgspec
import pytest

import pikk
from pikk.hidden_cards import played_by_seat, share_out
from protocol.messages import LastFault, PastTrick, Trick
from referee.game.views import decision_of
from tests.pikk.positions import at, finished, positions
from tests.referee.game.playouts import set_game


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_sample_shows_the_seat_the_same_decision_in_every_phase(players):
    questions = set()
    for seed in range(3):
        for game in positions(players, seed):
            world = pikk.sample(game.decision(), seed)
            questions.add(world.question)
            assert (world.question, world.decision()) == (game.question, game.decision())
            for seat in range(players):
                assert len(world.decision(seat).cards) == len(game.decision(seat).cards)
            assert len(finished(world).decision(0).history) == 2
    assert questions == {"blind", "bid", "play"} | ({"draw"} if players == 2 else set())


def test_no_seat_is_dealt_a_suit_that_it_failed_to_follow():
    checked = 0
    for game in positions(4):
        decision = game.decision()
        world = pikk.sample(decision, "s")
        for trick in decision.tricks:
            for position, card in enumerate(trick.cards):
                if card[1] != (led := trick.cards[0][1]):
                    assert led not in {
                        card[1] for card in world.decision((trick.leader + position) % 4).cards
                    }
                    checked += 1
    assert checked > 20


def test_leading_spades_before_they_are_broken_shows_a_hand_of_spades():
    decision = at("play", 2).decision()
    decision.tricks, decision.trick = [PastTrick(0, ["2S", "3H"], 0)], Trick(0, ["3S"])
    assert played_by_seat(decision) == ([["2S", "3S"], ["3H"]], [{"C", "D", "H"}, {"S"}])


def test_every_deal_that_fits_is_equally_likely():
    cards, voids, random = ["2C", "3C", "2D", "3D", "2H", "2S"], [{"C"}, {"D", "H"}, set()], Random(1)
    deals = {tuple(frozenset(order[i : i + 2]) for i in (0, 2, 4)) for order in permutations(cards)}
    fitting = {
        deal for deal in deals if not any(c[1] in void for pile, void in zip(deal, voids) for c in pile)
    }
    seen = Counter(
        tuple(map(frozenset, share_out(cards, (2, 2, 2), voids, random))) for _ in range(400 * len(fitting))
    )
    assert set(seen) == fitting
    assert 330 < min(seen.values()) <= max(seen.values()) < 470


def test_the_seed_alone_decides_the_hidden_cards_and_later_deals():
    game = pikk.Game("s", max_hands=2)
    request = msgspec.to_builtins(game.decision())
    real, one, same, other = (
        finished(world).record().hands
        for world in (game, pikk.sample(request, "s"), pikk.sample(request, "s"), pikk.sample(request, "t"))
    )
    assert one == same
    assert real[0].dealt[0] == one[0].dealt[0] == other[0].dealt[0]
    assert len({str(hands[0].dealt[1]) for hands in (real, one, other)}) == 3
    assert len({str(hands[1].dealt[0]) for hands in (real, one, other)}) == 3


def test_a_side_that_has_forfeited_is_not_asked_in_a_sample():
    game = set_game(pikk.Rules(players=3, max_hands=1), absent=["bob"]).game
    game.fault("timeout", "late")
    game.advance(3)
    decision = decision_of(game, game.turn[0], "g", 100)
    assert decision.last_fault == LastFault("timeout", "late")
    world = pikk.sample(decision)
    assert world.decision() == decision
    while world.result is None:
        assert world.seat != 1
        world.move(world.legal[0])
    assert world.result.places[1] == 3


@pytest.mark.parametrize(
    "change", [{"cards": ["AS"]}, {"seat": 9}, {"legal": ["AS"]}, {"bids": [1]}, {"dealer": "x"}]
)
def test_an_impossible_decision_is_refused(change):
    with pytest.raises(pikk.BadInput, match="Cannot sample"):
        pikk.sample(msgspec.to_builtins(at("play", 4).decision()) | change)
