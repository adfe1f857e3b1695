"""A bot as plain functions, one for each question that the referee asks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from protocol.cards import SPADES, Card
from protocol.messages import Decision, Move, Question
from protocol.review import MoveValue, ReviewRequest

Reviewer = Callable[[Question, ReviewRequest], list[MoveValue]]


def keep_spades_aces_and_kings(decision: Decision) -> bool:
    offer = decision.offer
    return offer is not None and (offer[1] == SPADES or offer[0] in "AK")


def never_blind(decision: Decision) -> bool:
    return False


@dataclass(frozen=True)
class Bot:
    bid: Callable[[Decision], int]
    play: Callable[[Decision], Card]
    draw: Callable[[Decision], bool] = keep_spades_aces_and_kings
    blind: Callable[[Decision], bool] = never_blind
    review: Reviewer | None = None
    """Says what moves are worth, for `pikk review`."""

    def answer(self, question: Question, decision: Decision) -> Move:
        move: Move = getattr(self, question)(decision)
        return move
