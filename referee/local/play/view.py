"""All that a person's page is told. It is built up from what that seat may know, and never cut down from more."""

from msgspec import Struct

from protocol.cards import Card
from protocol.messages import FaultKind, Move, Question
from referee.game.game import Mover
from referee.game.hand import Hand, Turn
from referee.table.replies import BotFault

PERSON = 0

# The record's own sentence may list the cards that the bot holds.
_CAUSES: dict[FaultKind, str] = {
    "timeout": "the bot did not reply in time",
    "unreachable": "the bot could not be reached",
    "http_error": "the bot replied with an error",
    "malformed": "the bot's reply could not be read",
    "illegal": "the bot's move was not legal",
}


class SeenFault(Struct):
    kind: FaultKind
    detail: str


class SeenStep(Struct, omit_defaults=True):
    """A move, under the names that the replay's `Step` uses, so that one script draws both."""

    seat: int
    question: Question
    move: Move | None
    """None for another seat's draw."""
    by: Mover = "bot"
    winner: int | None = None
    drawn: tuple[Card, Card] | None = None
    fault: SeenFault | None = None
    forfeits: bool = False


class SeenHand(Struct):
    number: int
    dealer: int
    dealt: list[list[Card]]
    """Empty for the other seats, and for the person until blind nil is settled."""
    steps: list[SeenStep]
    points: list[int] | None
    scores: list[int] | None


class SeenTurn(Struct, omit_defaults=True):
    seat: int
    question: Question
    legal: list[Move] = []
    offer: Card | None = None
    """Like `legal`, only in the person's own turn."""


class ScoredHand(Struct):
    """A row of the score sheet."""

    bids: list[int]
    blind: list[bool]
    tricks_won: list[int]
    points: list[int]
    scores: list[int]
    bags: list[int]


class View(Struct):
    at: int
    """Counts the changes to the table. A page sends it back, so that it never acts on a table that has moved on."""
    seats: list[str]
    sides: int
    hand_size: int
    hand: SeenHand
    turn: SeenTurn | None
    """None once the hand is over."""
    scores: list[int]
    forfeited: list[bool]
    over: bool


def seen_step(hand: Hand, turn: Turn, by: Mover, move: Move, fault: BotFault | None) -> SeenStep:
    """`hand` stands just before the move. That a card was forced would tell what else the seat holds."""
    seat, question, _ = turn
    step = SeenStep(seat, question, move, "referee" if by == "referee" else "bot")
    if fault:
        step.fault = SeenFault(fault.kind, _CAUSES[fault.kind])
    if question == "draw" and seat != PERSON:
        step.move = None
    elif question == "draw" and hand.stock:
        top = 2 * len(hand.keeps)
        step.drawn = hand.stock[top], hand.stock[top + 1]
    return step


def seen_turn(hand: Hand, turn: Turn) -> SeenTurn:
    seat, question, legal = turn
    return SeenTurn(seat, question, list(legal), hand.offer) if seat == PERSON else SeenTurn(seat, question)
