"""A record as the steps that the replay viewer shows. The rules run here, so that its script only draws."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from markupsafe import Markup
from msgspec import Struct

from protocol.cards import Card
from protocol.messages import Move, Question
from referee.game.game import FAULTS_TO_FORFEIT
from referee.game.hand import Hand
from referee.game.records import Fault, HandRecord, Record
from referee.game.replay import Replay


class Step(Struct, omit_defaults=True, gc=False):
    """One move. Its index in the hand is the `move` by which a fault names it."""

    seat: int
    question: Question
    move: Move
    by: Literal["bot", "force", "referee"] = "bot"
    """`force` is the only legal move, and `referee` a move for a side that has forfeited."""
    legal: str = ""
    """The cards that could be played, if those were not all that the seat held."""
    winner: int | None = None
    """Who takes the trick that this card completes."""
    drawn: tuple[Card, Card] | None = None
    """The offer, and the card beneath it."""
    fault: Fault | None = None
    forfeits: bool = False


class HandStory(Struct):
    dealer: int
    dealt: list[list[Card]]
    """Where the players draw, what they end up with."""
    steps: list[Step]
    bids: list[int | None]
    blind: list[bool]
    tricks_won: list[int]
    points: list[int] | None
    """By side. None, like `scores`, if a forfeit cut the hand short."""
    scores: list[int] | None
    bags: list[int]


class Storyboard(Struct):
    seats: list[str]
    sides: int
    hand_size: int
    absent: list[int]
    hands: list[HandStory]


def storyboard(record: Record) -> Storyboard:
    """Every move, including those for which no bot was called. The record is trusted: `verify` checks one."""
    rules = record.rules
    faults = {(fault.hand_number, fault.move): fault for fault in record.faults}
    strikes = [FAULTS_TO_FORFEIT if side in record.absent else 0 for side in range(rules.sides)]
    scores = [0] * rules.sides
    stories = []
    for number, recorded in enumerate(record.hands, 1):
        hand = Hand(rules, number, recorded.stock or [])
        if not recorded.stock:
            hand.dealt = recorded.dealt
        steps = _steps(hand, recorded, scores, faults, strikes)
        points = recorded.scores and [after - before for after, before in zip(recorded.scores, scores)]
        stories.append(
            HandStory(
                hand.dealer,
                hand.dealt,
                steps,
                hand.bids,
                hand.blind,
                hand.tricks_won,
                points,
                recorded.scores,
                recorded.bags,
            )
        )
        scores = recorded.scores or scores
    return Storyboard(record.seats, rules.sides, rules.hand_size, record.absent, stories)


def _steps(
    hand: Hand,
    recorded: HandRecord,
    scores: list[int],
    faults: dict[tuple[int, int], Fault],
    strikes: list[int],
) -> list[Step]:
    """Play the hand through, adding each side's faults to `strikes`."""
    steps: list[Step] = []
    last_move = None if recorded.scores else max(move for number, move in faults if number == hand.number)
    turns = hand.turns(scores)
    turn = next(turns, None)
    while turn and (last_move is None or len(steps) <= last_move):
        seat, question, legal = turn
        side = seat % len(strikes)
        step = Step(seat, question, _recorded_move(hand, recorded, seat, question))
        if strikes[side] >= FAULTS_TO_FORFEIT:
            step.by = "referee"
        elif len(legal) == 1:
            step.by = "force"
        elif fault := faults.get((hand.number, len(steps))):
            strikes[side] += 1
            step.fault, step.forfeits = fault, strikes[side] == FAULTS_TO_FORFEIT
        if question == "play" and len(legal) < len(hand.cards[seat]):
            step.legal = " ".join(map(str, legal))
        elif question == "draw" and hand.stock:
            top = 2 * len(hand.keeps)
            step.drawn = hand.stock[top], hand.stock[top + 1]

        tricks = len(hand.tricks)
        try:
            turn = turns.send(step.move)
        except StopIteration:
            turn = None
        if len(hand.tricks) > tricks:
            step.winner = hand.tricks[-1].winner
        steps.append(step)
    return steps


def _recorded_move(hand: Hand, recorded: HandRecord, seat: int, question: Question) -> Move:
    if question == "play":
        return recorded.plays[len(hand.plays)]
    if question == "draw":
        return (recorded.keeps or [])[len(hand.keeps)]
    if question == "blind":
        return (recorded.blind or [])[seat]
    return recorded.bids[seat] or 0


def script_json(value: object) -> Markup:
    """JSON for a `<script>` data block, which no text inside it can close."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def request_at(record: Record, hand_number: int, move: int) -> tuple[Question, bytes] | None:
    """The request that a bot was sent for this move, byte for byte, or None if no bot was called."""
    replay = Replay(record)
    for turn, _ in replay.decisions():
        moment = replay.game.hand.number, replay.game.hand.moves
        if moment == (hand_number, move):
            return turn[1], replay.views.request(turn)
        if moment > (hand_number, move):
            break
    return None


def replay_file(record: Record, others: Sequence[tuple[str, str]] = ()) -> str:
    """A page that needs no other file. `others` has a label and an address for each other game of the set."""
    # Imported here because `pages` gives this module's functions to the templates.
    from referee.report.pages import render

    return render("replay_file.html", record=record, others=others)
