"""Finds the mistakes in a game, in two passes, so that noise is not taken for one.

The first pass tries every legal move in a few deals. The best of many noisy values looks better than it is, so
the second pass tries just that move and the one made, in fresh deals. Only the second pass is reported.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct

from protocol.messages import Decision, Move, Question
from protocol.review import MoveValue, ReviewRequest
from referee.game.records import Record
from referee.game.replay import Replay
from referee.local.review.mistakes import Kind, Mistake, SeatReview
from referee.local.review.reviewer import Query

LEAST_COST = 3.0
"""A smaller difference says more about the reviewer's habits than about the move."""
STANDARD_ERRORS = 3

Values = Callable[[Sequence[Query]], Iterable[list[MoveValue]]]


class _Pass(Struct, frozen=True):
    """A long game gets fewer deals for each decision, so that its review takes little longer."""

    number: int
    fewest_deals: int
    most_deals: int
    playouts: int


_SCREENING, _CONFIRMING = _Pass(0, 200, 1000, 1_000_000), _Pass(1, 2000, 5000, 1_000_000)


class _Choice(Struct):
    question: Question
    decision: Decision
    move_number: int
    moves: list[Move]
    """The one that was made, then those to compare with it."""


def review_game(record: Record, seats: Collection[int], reviewer: str, values: Values) -> list[SeatReview]:
    """The record is trusted: `check_play` checks one."""
    choices = list(_choices(record, seats))
    suspects = []
    for choice, screened in zip(choices, values(_queries(choices, _SCREENING)), strict=True):
        rivals = [pair for pair in zip(choice.moves[1:], screened[1:]) if _may_be_better(pair[1])]
        if rivals:
            best, _ = max(rivals, key=lambda pair: pair[1].gain)
            suspects.append(msgspec.structs.replace(choice, moves=[choice.moves[0], best]))
    mistakes = [
        _mistake(record, suspect, value)
        for suspect, (_, value) in zip(suspects, values(_queries(suspects, _CONFIRMING)), strict=True)
        if value.gain >= max(LEAST_COST, STANDARD_ERRORS * value.error) and value.chance >= 0
    ]
    return [
        SeatReview(
            reviewer,
            seat,
            sum(choice.decision.seat == seat for choice in choices),
            [mistake for mistake in mistakes if mistake.seat == seat],
        )
        for seat in seats
    ]


def best_move(question: Question, decision: Decision, values: Values) -> Move:
    """For a hint."""
    (tried,) = values([(question, ReviewRequest(decision, decision.legal, 2000, 0))])
    return max(zip(decision.legal, tried), key=lambda pair: (pair[1].chance, pair[1].gain))[0]


def _choices(record: Record, seats: Collection[int]) -> Iterator[_Choice]:
    """The reviewer gets the request that the seat got, and nothing else of the record."""
    replay = Replay(record)
    for made in replay.decisions():
        seat, question, legal = made.turn
        if seat in seats and not made.fault:
            decision = msgspec.json.decode(replay.views.request(made.turn), type=Decision)
            others = [move for move in legal if move != made.move]
            yield _Choice(question, decision, replay.game.hand.moves, [made.move, *others])


def _queries(choices: list[_Choice], step: _Pass) -> list[Query]:
    share = step.playouts // max(1, sum(len(choice.moves) for choice in choices))
    deals = min(max(share, step.fewest_deals), step.most_deals)
    queries = []
    for choice in choices:
        seed = (choice.decision.hand_number * 100 + choice.move_number) * 10 + step.number
        queries.append((choice.question, ReviewRequest(choice.decision, choice.moves, deals, seed)))
    return queries


def _may_be_better(value: MoveValue) -> bool:
    """Near the end of a game, giving up points may be the way to win it. That is no mistake."""
    return value.chance >= 0 and value.gain > 0 and value.gain + value.error >= LEAST_COST


def _mistake(record: Record, choice: _Choice, value: MoveValue) -> Mistake:
    decision, (move, better) = choice.decision, choice.moves
    place = record.id, decision.seat, decision.hand_number, choice.move_number
    cost, error = round(value.gain, 1), round(value.error, 1)
    return Mistake(*place, choice.question, move, better, cost, error, _kind(choice, value))


def _kind(choice: _Choice, value: MoveValue) -> Kind:
    """A card or a draw counts under the largest part of its cost."""
    if choice.question in ("bid", "blind"):
        return "nil" if choice.question == "blind" or 0 in choice.moves else "bidding"
    parts: dict[Kind, float] = {
        "play": value.gain - value.nil - value.bags,
        "nil": value.nil,
        "bags": value.bags,
    }
    return max(parts, key=parts.__getitem__)
