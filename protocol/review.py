"""The optional `POST /review/QUESTION`, by which a bot says what each move of a decision is worth."""

from __future__ import annotations

from typing import Annotated

from protocol.messages import Decision, Move
from protocol.structs import Meta, Struct


class ReviewRequest(Struct):
    decision: Decision
    moves: Annotated[list[Move], Meta(min_length=1, max_length=18)]
    """Legal moves. Each is compared with the first."""
    samples: Annotated[int, Meta(ge=2, le=100_000)]
    """In how many deals of the hidden cards to try every move."""
    seed: Annotated[int, Meta(ge=0)]
    """Two requests with different seeds must use independent deals."""

    def __post_init__(self) -> None:
        if any(move not in self.decision.legal for move in self.moves):
            raise ValueError("one of `moves` is not in the decision's `legal`")


class MoveValue(Struct, omit_defaults=True):
    """How much better a move is than the first of the request, for the side that decides."""

    gain: float
    """In expected points, against the other sides."""
    error: float
    """The standard error of `gain`."""
    nil: float = 0
    bags: float = 0
    """The parts of `gain` that come from nils, and from bags."""
    chance: float = 0
    """What the move adds to the chance of winning the game."""


class ReviewReply(Struct):
    values: list[MoveValue]
    """One for each of the request's moves, in their order."""
