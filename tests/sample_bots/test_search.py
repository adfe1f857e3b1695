import os
import subprocess
import sys
from itertools import count

import pytest

from benchmarks.strength import play_game
from protocol.rules import Rules
from sample_bots import load
from sample_bots.search import BOT, choosing, effort, trials

HAND = "3C 5C KC 3D 9D AD 4H 7H TH QH 3S 9S KS"
LOW = "2C 3C 5C 7C 2D 3D 4D 6D 2H 4H 5H 2S 3S"


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    """So that a busy machine cuts no search short."""
    monkeypatch.setattr(effort, "monotonic", lambda: 0)


@pytest.fixture
def playouts(monkeypatch):
    """The size of each batch that is played out to the end."""
    sizes, play_out = [], trials._play_out

    def counted(*arguments):
        won = play_out(*arguments)
        sizes.append(won.shape[-1])
        return won

    monkeypatch.setattr(trials, "_play_out", counted)
    return sizes


def test_low_cards_bid_nil_unless_nil_is_worth_nothing(position):
    assert BOT.bid(position(LOW, bids=[None, 4, 5, 3])) == 0
    assert BOT.bid(position("2C 3C AC 2D 3D 4D 6D 2H 4H 5H 6H 2S 3S", rules=Rules(nil=0))) == 1


def test_thirteen_spades_bid_thirteen(position):
    spades = " ".join(rank + "S" for rank in "23456789TJQKA")
    discards = " ".join(rank + "C" for rank in "23456789TJQKA")
    assert BOT.bid(position(spades, discards=discards, rules=Rules(players=2))) == 13


def test_it_gambles_on_nil_when_nothing_else_can_win_the_game(position):
    cards, bids = "2C 3C QC 2D 9D KD 3H 4H 8H AH 2S 5S JS", [None, 3, 4, 3]
    assert BOT.bid(position(cards, bids=bids)) > 0
    assert BOT.bid(position(cards, bids=bids, scores=[0, 170], hand_number=40)) == 0


def test_it_bids_blind_only_as_a_last_chance(position):
    rules = Rules(blind_nil=200)
    assert not BOT.blind(position("", rules=rules, scores=[0, 100]))
    assert BOT.blind(position("", rules=rules, scores=[0, 230], hand_number=40))


@pytest.mark.parametrize("deadline_ms", [50, 500])
def test_it_keeps_an_ace_and_discards_a_two(position, deadline_ms):
    known = {"discards": "3C", "rules": Rules(players=2), "deadline_ms": deadline_ms}
    assert BOT.draw(position("9S", offer="AH", **known))
    assert not BOT.draw(position("9S", offer="2H", **known))


def test_after_a_blind_nil_it_keeps_the_two_and_not_the_ace(position):
    known = {"discards": "3C", "rules": Rules(players=2, blind_nil=200), "blind": [True, False]}
    assert not BOT.draw(position("4D", offer="AS", **known))
    assert BOT.draw(position("4D", offer="2H", **known))


@pytest.mark.parametrize("deadline_ms", [50, 500])
def test_it_covers_its_partners_nil_and_ducks_under_an_opponents(position, deadline_ms):
    known = {"trick": "2D 8D 4D", "deadline_ms": deadline_ms}
    assert BOT.play(position(HAND, bids=[4, 4, 0, 4], **known)) == "9D"
    assert BOT.play(position(HAND, bids=[4, 4, 4, 0], **known | {"trick": "2D 4D 8D"})) == "3D"


def test_cards_that_touch_are_one_choice(position):
    decision = position("4C 6C 7C 9C", played=[(0, "2C 3C 5C AC")], trick="8C")
    assert choosing.distinct_plays(decision) == ["4C", "9C"]


def test_equivalent_cards_are_not_searched(position, playouts):
    assert BOT.play(position(LOW.replace("6D", "5D"), trick="9D", bids=[1, 4, 4, 4])) == "2D"
    assert playouts == []


def test_the_search_grows_with_the_deadline_up_to_the_default(position, playouts):
    for deadline_ms in (250, 500, 60_000):
        BOT.play(position(HAND, trick="8D", bids=[3, 3, 3, 3], deadline_ms=deadline_ms))
    assert playouts == pytest.approx([2000, 4000, 4000], abs=3)


def test_a_search_that_runs_out_of_time_still_moves_sensibly(position, playouts, monkeypatch):
    monkeypatch.setattr(effort, "monotonic", count(step=0.1).__next__)
    assert BOT.play(position(HAND, trick="2D 4D 8D", bids=[3, 3, 3, 3])) == "9D"
    assert BOT.bid(position(HAND)) in (2, 3)
    assert playouts == []


def test_the_same_requests_get_the_same_moves():
    rules = Rules(players=2, max_hands=1)
    first, second = (play_game([BOT] * 2, rules, "test", "1", deadline_ms=100) for _ in "ab")
    assert first.hands == second.hands


@pytest.mark.parametrize("players", [2, 3, 4])
def test_search_outscores_random_even_at_the_shortest_deadline(players):
    random = load("random")
    game = play_game([BOT, random, random], Rules(players=players, max_hands=8), "test", "1", deadline_ms=50)
    assert game.result.places[0] == 1


def test_a_setting_that_is_no_number_is_explained():
    command = [sys.executable, "-c", "import sample_bots.search"]
    result = subprocess.run(
        command, env=os.environ | {"PIKK_SEARCH_MS": "1s"}, capture_output=True, text=True
    )
    assert result.stderr.startswith("PIKK_SEARCH_MS is '1s'")
