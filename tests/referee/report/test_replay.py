import pytest
from msgspec import json

from protocol.rules import Rules
from referee.report.replay import request_at, storyboard
from tests.referee.game.playouts import play_out, set_game, showcase

GAMES = [*showcase(), play_out(set_game(Rules(players=3, max_hands=4, blind_nil=200)), fault_one_in=18)]


def moves(record):
    hands = enumerate(storyboard(record).hands, 1)
    return [(number, move, step) for number, hand in hands for move, step in enumerate(hand.steps)]


@pytest.mark.parametrize(("requests", "record"), GAMES)
def test_a_move_has_the_request_that_was_sent_for_it_or_none(requests, record):
    rebuilt = []
    for number, move, step in moves(record):
        request = request_at(record, number, move)
        assert (request is not None) == (step.by == "bot")
        if request:
            assert (request[0], json.decode(request[1])["seat"]) == (step.question, step.seat)
            rebuilt.append(request[1])
    assert rebuilt == requests


@pytest.mark.parametrize(("hand", "move"), [(0, 0), (1, -1), (1, 56), (3, 0)])
def test_a_moment_outside_the_game_has_no_request(hand, move):
    assert request_at(GAMES[0][1], hand, move) is None


@pytest.mark.parametrize("record", [record for _, record in GAMES])
def test_the_steps_hold_every_card_and_every_fault_at_its_moment(record):
    steps = moves(record)
    assert [step.move for *_, step in steps if step.question == "play"] == [
        c for hand in record.hands for c in hand.plays
    ]
    assert [(number, move, step.seat) for number, move, step in steps if step.fault] == [
        (fault.hand_number, fault.move, fault.seat) for fault in record.faults
    ]


def test_the_referee_plays_a_seat_from_its_forfeit_on():
    steps = [step for *_, step in moves(GAMES[-1][1])]
    first = next(index for index, step in enumerate(steps) if step.forfeits)
    assert {step.by for step in steps[first + 1 :] if step.seat == steps[first].seat} == {"referee"}
    assert "referee" not in {step.by for step in steps[: first + 1]}


def test_the_cards_kept_in_the_draw_are_the_hand():
    record = GAMES[3][1]
    for story, hand in zip(storyboard(record).hands, record.hands, strict=True):
        kept = {(step.seat, step.drawn[not step.move]) for step in story.steps if step.drawn}
        assert kept == {(seat, card) for seat, cards in enumerate(hand.dealt) for card in cards}
