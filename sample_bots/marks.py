"""Puts a line that names the game and the move above whatever a bot prints while it decides."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TextIO

from protocol.messages import Decision, Question
from protocol.scoring import may_bid_blind
from protocol.structs import decoder


class Marks:
    def __init__(self) -> None:
        self.due: tuple[Question, bytes] | None = None
        """The request in hand, until something is printed for it. A silent move costs only this assignment."""
        self._line_is_open = False

    def watch_output(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError):  # the program has no such stream, or one of its own making
                self._watch(stream)

    def _watch(self, stream: TextIO) -> None:
        write = stream.write

        def marked_write(text: str) -> int:
            if text:
                due, self.due = self.due, None
                if due:
                    write("\n" * self._line_is_open + _mark(*due))
                self._line_is_open = text[-1] != "\n"
            return write(text)

        # The stream itself stays, because a logging handler may hold it already.
        stream.write = marked_write  # type: ignore[method-assign]


def _mark(question: Question, body: bytes) -> str:
    decision = decoder(Decision)(body)  # anew, because the bot may have changed the one that it got
    where = f"seat {decision.seat}, hand {decision.hand_number}, move {move_number(question, decision)}"
    return f"[In game {decision.game}, {where}: {question}]\n"


def move_number(question: Question, decision: Decision) -> int:
    """As in a record: how many blind answers, draws, spoken bids and cards of the hand came before this one."""
    rules = decision.rules
    order = [(decision.dealer + step) % rules.players for step in range(1, rules.players + 1)]
    asked_blind = [seat for seat in order if may_bid_blind(rules, decision.scores, seat % rules.sides)]
    if question == "blind":
        return asked_blind.index(decision.seat) if decision.seat in asked_blind else 0
    draws = 2 * len(decision.discards or ()) + (question == "draw" and decision.seat == decision.dealer)
    spoken = sum(bid is not None and not blind for bid, blind in zip(decision.bids, decision.blind))
    return (
        len(asked_blind) + draws + spoken + len(decision.tricks) * rules.players + len(decision.trick.cards)
    )
