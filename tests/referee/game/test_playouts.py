import json
import re

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from protocol.cards import deck_for, in_order
from protocol.rules import Rules
from protocol.validation import problem
from referee.game.replay import Replay
from tests.records import verdicts
from tests.referee.game.playouts import SEED, play_out, set_game


def house_rules(players):
    return st.builds(
        Rules,
        players=st.just(players),
        target=st.sampled_from([500, 100]),
        max_hands=st.sampled_from([3, 2, 4]),
        nil=st.sampled_from([100, 50, 0]),
        blind_nil=st.sampled_from([200, 0]),
        nil_tricks_count=st.booleans(),
        bag_limit=st.sampled_from([10, 3, 1]),
        bag_penalty=st.sampled_from([100, 0]),
        floor=st.sampled_from([None, -150]),
    )


def check_request(body, text, record):
    """The seat is shown its own cards and those on the table, and nothing else."""
    seat, players, hand = body["seat"], record.rules.players, record.hands[body["hand_number"] - 1]
    played = [card for trick in (*body["tricks"], body["trick"]) for card in trick["cards"]]
    assert played == hand.plays[: len(played)]
    assert body["spades_broken"] == any(card[1] == "S" for card in played)
    assert sum(body["tricks_won"]) == len(body["tricks"])
    assert [past["scores"] for past in body["history"]] == [
        past.scores for past in record.hands[: body["hand_number"] - 1]
    ]
    assert body["cards"] == in_order(body["cards"])

    if body["legal"][0] is False:
        known = []
    elif players == 2:
        pairs = [hand.stock[top : top + 2] for top in range(2 * (seat == hand.dealer), 52, 4)]
        drawn = len(body["discards"])
        known = [card for pair in pairs[:drawn] for card in pair]
        known += [pairs[drawn][0]] if drawn < 13 else []
    else:
        known = hand.dealt[seat]
    assert set(re.findall(r'"([2-9TJQKA][CDHS])"', text)) == {*known, *played}
    assert not [secret for secret in (SEED, record.set, *record.seats) if secret in text]


def check_hand(hand, rules):
    """Follows the cards with none of the referee's own rule code."""
    held, leader = [set(cards) for cards in hand.dealt], (hand.dealer + 1) % rules.players
    assert len(hand.plays) == rules.players * rules.hand_size
    assert set(hand.plays) <= set(deck_for(rules.players))
    for start in range(0, len(hand.plays), rules.players):
        trick = hand.plays[start : start + rules.players]
        led = trick[0][1]
        if led == "S" and not any(card[1] == "S" for card in hand.plays[:start]):
            assert {card[1] for card in held[leader]} == {"S"}
        for step, card in enumerate(trick):
            cards = held[(leader + step) % rules.players]
            assert card[1] == led or all(other[1] != led for other in cards)
            cards.remove(card)
        best = max(trick, key=lambda card: (card[1] == "S", card[1] == led, "23456789TJQKA".index(card[0])))
        leader = (leader + trick.index(best)) % rules.players
    assert all(0 <= bags < rules.bag_limit for bags in hand.bags)


@pytest.mark.parametrize("players", [2, 3, 4])
@settings(
    max_examples=20, derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
@given(data=st.data(), set_number=st.integers(1, 10_000), fault_one_in=st.sampled_from([30, 0, 10, 2]))
def test_any_game_keeps_the_rules_and_its_secrets_and_can_be_replayed(
    players, data, set_number, fault_one_in
):
    table = set_game(data.draw(house_rules(players)), set_number=set_number)
    requests, record = play_out(table, fault_one_in)

    for number, request in enumerate(requests):
        body = json.loads(request)
        check_request(body, request.decode(), record)
        # The schema is slow to check, so it gets the rare requests and a sample of the rest.
        if number % 15 == 0 or body["last_fault"] or body["legal"][0] is False:
            assert problem("decision", body) is None
    for hand in record.hands:
        if hand.scores is not None:
            check_hand(hand, record.rules)
    assert problem("end", json.loads(table.views.end(0))) is None
    assert problem("record", json.loads(msgspec.json.encode(record))) is None
    assert list(verdicts([record], [SEED])) == [(record, None)]

    replay = Replay(record)
    assert [replay.views.request(made.turn) for made in replay.decisions()] == requests


def test_a_request_is_rebuilt_exactly_even_if_those_before_it_are_skipped():
    requests, record = play_out(set_game(Rules(max_hands=2), rotation=1), fault_one_in=40)
    assert record.faults
    for wanted in range(0, len(requests), 3):
        replay = Replay(record)
        turn = next(made.turn for number, made in enumerate(replay.decisions()) if number == wanted)
        assert replay.views.request(turn) == requests[wanted]
