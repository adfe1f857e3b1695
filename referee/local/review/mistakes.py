"""What a review finds."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from protocol.messages import Move, Question

Kind = Literal["bidding", "nil", "play", "bags"]
_PICTURES = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})


class Mistake(Struct):
    """It is placed in its game by the same fields as a row of `pikk export`."""

    game: str
    seat: int
    hand: int
    move_number: int
    question: Question
    move: Move
    better: Move
    cost: float
    """In expected points."""
    error: float
    """The standard error of `cost`."""
    kind: Kind

    def words(self, move: Move) -> str:
        if self.question == "bid":
            return f"bid {move}" if move else "nil"
        if self.question == "draw":
            return "keep" if move else "discard"
        if self.question == "blind":
            return "blind nil" if move else "no blind nil"
        return str(move)

    def pictured(self, move: Move) -> str:
        """For a page, with a card as "10♥"."""
        return self.words(move).translate(_PICTURES)


class SeatReview(Struct):
    """One seat of one game."""

    reviewer: str
    seat: int
    decisions: int
    mistakes: list[Mistake]


def costliest_first(reviews: Iterable[SeatReview]) -> list[Mistake]:
    return sorted((found for review in reviews for found in review.mistakes), key=lambda found: -found.cost)


def points_lost(mistakes: list[Mistake]) -> dict[Kind, float]:
    return {
        kind: round(sum((found.cost for found in mistakes if found.kind == kind), 0.0), 1)
        for kind in get_args(Kind)
    }
