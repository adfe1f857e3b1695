import json

import pytest

from protocol.validation import problem
from referee.conformance.positions import blind_nil, situations


def bodies(players, title):
    [found] = [situation for situation in situations(players, 500) if title in situation.title]
    return [json.loads(position.body) for position in found.positions]


@pytest.fixture(params=[2, 3, 4])
def players(request):
    return request.param


def test_every_position_fits_the_schema_and_leaves_a_choice(players):
    for situation in [*situations(players, 123), blind_nil(players, 123)]:
        for position in situation.positions:
            body = json.loads(position.body)
            assert problem("decision", body) is None
            assert (body["rules"]["players"], body["deadline_ms"]) == (players, 123)
            assert len(body["legal"]) > 1


def test_a_hand_of_all_the_spades_must_lead_one_before_they_are_broken(players):
    bid, lead = bodies(players, "all the spades")
    assert sum(card[1] == "S" for card in bid["cards"]) == 13
    assert (lead["trick"]["cards"], lead["spades_broken"]) == ([], False)
    assert lead["legal"] == [rank + "S" for rank in "23456789TJQKA"]


def test_a_void_has_no_card_of_the_suit_led(players):
    [body] = bodies(players, "void")
    assert body["trick"]["cards"][0][1] not in {card[1] for card in body["cards"]}


def test_nil_is_bid_by_the_bot_and_by_its_partner(players):
    [own] = bodies(players, "own nil")
    assert own["bids"][own["seat"]] == 0
    for body in bodies(4, "partner's nil"):
        assert body["bids"][(body["seat"] + 2) % 4] == 0


def test_the_negative_score_is_the_bots_own(players):
    for body in bodies(players, "negative"):
        assert body["scores"][body["seat"] % len(body["scores"])] < 0


def test_the_other_positions_hold_what_their_titles_say(players):
    assert bodies(players, "last_fault")[0]["last_fault"]["kind"] == "timeout"
    assert bodies(players, "house rules")[0]["rules"]["floor"] == -200
    assert "added_later" in bodies(players, "unknown fields")[1]["tricks"][0]
    assert bodies(3, "forfeited")[1]["forfeited"] == [False, True, False]
    assert all(body["offer"] for body in bodies(2, "the draw"))
