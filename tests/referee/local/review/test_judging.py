import random

import msgspec
import pytest

from protocol.review import MoveValue
from protocol.rules import Rules
from referee.game.deals import shuffle
from referee.game.game import Game
from referee.game.records import Record
from referee.game.verify import check_play
from referee.local.review.judging import review_game
from referee.local.review.mistakes import costliest_first, points_lost
from referee.report.decisions import rows_of
from sample_bots.search import BOT
from tests.referee.game.playouts import KEPT_RECORDS, play_out, set_game

GAMES = [msgspec.json.decode(line, type=Record) for line in KEPT_RECORDS.read_bytes().splitlines()]
FOUR, FORFEITED, THREE, TWO, *_ = GAMES


def reviewed(record, value, seats=(0,)):
    """`value(question, request)` gives the value of each move but the first."""

    def values(queries):
        return [[MoveValue(0, 0), *(value(*query) for _ in query[1].moves[1:])] for query in queries]

    return review_game(record, seats, "judge", values)


@pytest.mark.parametrize("record", [FOUR, FORFEITED, THREE, TWO])
def test_every_choice_of_the_bot_is_judged_from_its_request_and_no_default_move(record):
    asked = []
    seats = range(0, record.rules.players, record.rules.sides)
    reviews = reviewed(record, lambda _, request: asked.append(request.decision) or MoveValue(9, 1), seats)
    rows = [row for row in rows_of(record, record.seats[0]) if not row.fault]
    place = ("game", "seat", "hand", "move_number", "question", "move")
    found = {tuple(getattr(mistake, field) for field in place) for mistake in costliest_first(reviews)}
    assert found == {tuple(getattr(row, field) for field in place) for row in rows}
    assert {msgspec.json.encode(decision) for decision in asked} == {bytes(row.request) for row in rows}
    assert sum(review.decisions for review in reviews) == len(rows)


def test_noise_is_not_called_a_mistake_though_the_best_of_many_values_looks_good():
    def noise(question, request):
        return MoveValue(draws.setdefault(request.seed, random.Random(request.seed)).gauss(0, 10), 10)

    draws = {}
    record = play_out(set_game(Rules(max_hands=20, target=10**6)))[1]
    reviews = reviewed(record, noise, range(4))
    assert sum(review.decisions for review in reviews) > 700
    assert len(costliest_first(reviews)) <= 3


def test_the_cost_comes_from_fresh_deals_alone():
    seeds = []

    def value(question, request):
        seeds.append((request.seed, request.samples))
        return MoveValue(90 if request.samples <= 1000 else 12.34, 1)

    assert {mistake.cost for mistake in costliest_first(reviewed(FOUR, value))} == {12.3}
    assert len(dict(seeds)) == len(set(seeds))


@pytest.mark.parametrize("value", [MoveValue(2.9, 0), MoveValue(20, 7), MoveValue(50, 1, chance=-0.01)])
def test_a_small_or_doubtful_gain_or_one_that_loses_the_game_is_no_mistake(value):
    assert costliest_first(reviewed(FOUR, lambda *_: value)) == []


@pytest.mark.parametrize(
    ("value", "kind"),
    [(MoveValue(10, 1, 3, 3), "play"), (MoveValue(10, 1, nil=12), "nil"), (MoveValue(10, 1, bags=6), "bags")],
)
def test_a_card_counts_under_the_largest_part_of_its_cost(value, kind):
    mistakes = costliest_first(
        reviewed(FOUR, lambda question, _: value if question == "play" else MoveValue(0, 0))
    )
    assert mistakes
    assert points_lost(mistakes) == {"bidding": 0, "nil": 0, "play": 0, "bags": 0} | {
        kind: 10 * len(mistakes)
    }


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_changing_the_hidden_cards_changes_no_value(players):
    def first_values(swap):
        rules = Rules(players=players, max_hands=1)
        deck = shuffle("hidden", "set", players, 1)
        if swap:
            # All that seat 0 does not see: with two players, it looks at the first two of every four cards.
            hidden = [at for at in range(len(deck)) if (at % 4 > 1 if players == 2 else at % players)]
            for at, card in zip(hidden, [deck[at] for at in reversed(hidden)]):
                deck[at] = card
        dealt = set_game(rules)
        dealt.game = game = Game(rules, lambda _: deck)
        while turn := game.turn:
            game.advance(3 if turn[1] == "bid" else turn[2][0])
        check_play(record := dealt.record())
        seen = {}

        def values(queries):
            for question, request in queries:
                before_any_card = not request.decision.tricks
                found = (
                    BOT.review(question, request)
                    if before_any_card
                    else [MoveValue(0, 0)] * len(request.moves)
                )
                if before_any_card and request.samples <= 1000:
                    seen[question, request.seed] = found
                yield found

        review_game(record, [0], "search", values)
        return record.hands[0].dealt, seen

    (hands, values), (other_hands, other_values) = first_values(False), first_values(True)
    assert hands[0] == other_hands[0] and hands[1] != other_hands[1]
    assert values == other_values
    assert {"bid", "play"} <= {
        question for (question, _), found in values.items() if any(v.gain for v in found)
    }
