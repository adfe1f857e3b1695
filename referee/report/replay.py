"""A record as the steps that the replay viewer shows. The rules run here, so that its script only draws."""

from collections.abc import Sequence

from msgspec import Struct

from protocol.cards import Card
from protocol.messages import Move, Question
from referee.game.game import Mover, forfeiting_fault
from referee.game.hand import Hand
from referee.game.records import Fault, HandRecord, Record
from referee.game.replay import Replay, ReplayedMove
from referee.local.review.mistakes import Kind, Mistake, SeatReview, costliest_first, points_lost


class Step(Struct, omit_defaults=True, gc=False):
    """One move. Its index in the hand is the `move` by which a fault names it."""

    seat: int
    question: Question
    move: Move
    by: Mover = "bot"
    legal: str = ""
    """The cards that could be played, if those were not all that the seat held."""
    winner: int | None = None
    """Who takes the trick that this card completes."""
    drawn: tuple[Card, Card] | None = None
    """The offer, and the card beneath it."""
    fault: Fault | None = None
    forfeits: bool = False
    mistake: Mistake | None = None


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


class SideReview(Struct):
    side: int
    reviewers: list[str]
    seats: list[int]
    decisions: int
    points_lost: dict[Kind, float]
    mistakes: list[Mistake]


class Storyboard(Struct):
    seats: list[str]
    sides: int
    hand_size: int
    absent: list[int]
    hands: list[HandStory]
    reviews: list[SideReview]


def storyboard(record: Record, reviews: Sequence[SeatReview] = ()) -> Storyboard:
    """Every move, including those for which no bot was called."""
    replay = Replay(record)
    steps: dict[Hand, list[Step]] = {}
    marks = {(found.hand, found.move_number): found for found in costliest_first(reviews)}
    for made in replay.moves():
        hand = replay.game.hand
        steps.setdefault(hand, []).append(step := _step(made, hand, record))
        if marks and (found := marks.get((hand.number, hand.moves))) and found.better in made.turn[2]:
            step.mistake = found
    stories = []
    scores = [0] * record.rules.sides
    for hand, recorded in zip(steps, record.hands):
        stories.append(_story(hand, steps[hand], recorded, scores))
        scores = recorded.scores or scores
    sides = record.rules.sides
    by_side = [[review for review in reviews if review.seat % sides == side] for side in range(sides)]
    summaries = [_side_review(side, own) for side, own in enumerate(by_side) if own]
    return Storyboard(record.seats, sides, record.rules.hand_size, record.absent, stories, summaries)


def _side_review(side: int, reviews: list[SeatReview]) -> SideReview:
    reviewers, mistakes = sorted({review.reviewer for review in reviews}), costliest_first(reviews)
    seats, decisions = [review.seat for review in reviews], sum(review.decisions for review in reviews)
    return SideReview(side, reviewers, seats, decisions, points_lost(mistakes), mistakes)


def _step(made: ReplayedMove, hand: Hand, record: Record) -> Step:
    seat, question, legal = made.turn
    sides = record.rules.sides
    step = Step(seat, question, made.move, made.by, fault=made.fault)
    if made.fault:
        step.forfeits = made.fault == forfeiting_fault(record.faults, seat % sides, sides)
    if question == "play" and len(legal) < len(hand.cards[seat]):
        step.legal = " ".join(map(str, legal))
    elif question == "draw" and hand.stock:
        top = 2 * len(hand.keeps)
        step.drawn = hand.stock[top], hand.stock[top + 1]
    return step


def _story(hand: Hand, steps: list[Step], recorded: HandRecord, scores_before: list[int]) -> HandStory:
    players = hand.rules.players
    plays = [step for step in steps if step.question == "play"]
    for last_card, trick in zip(plays[players - 1 :: players], hand.tricks):
        last_card.winner = trick.winner
    scores = recorded.scores
    points = scores and [after - before for after, before in zip(scores, scores_before)]
    return HandStory(
        hand.dealer, hand.dealt, steps, hand.bids, hand.blind, hand.tricks_won, points, scores, recorded.bags
    )


def request_at(record: Record, hand_number: int, move: int) -> tuple[Question, bytes] | None:
    """The request that a bot was sent for this move, byte for byte, or None if no bot was called."""
    replay = Replay(record)
    for made in replay.decisions():
        moment = replay.game.hand.number, replay.game.hand.moves
        if moment == (hand_number, move):
            return made.turn[1], replay.views.request(made.turn)
        if moment > (hand_number, move):
            break
    return None
