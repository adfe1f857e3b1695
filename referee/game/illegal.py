"""Why a move is not legal, in words that a bot's author can act on."""

import reprlib
from typing import Any

from protocol.cards import RANK, SUIT_NAMES
from protocol.messages import Move
from referee.errors import PikkError
from referee.game.hand import Hand, Turn

_WANTED = {
    "bid": "a bid is a whole number",
    "play": 'a card is its rank and then its suit, such as "QS" or "TH"',
    "draw": "the answer to a draw is True to keep the card, or False",
    "blind": "the answer to blind nil is True or False",
}


class IllegalMove(PikkError, ValueError):
    """The rules do not allow this move now."""


class MalformedMove(IllegalMove):
    """It is not even a move of the kind that was asked for."""


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that it holds."""
    return value.item() if getattr(value, "ndim", None) == 0 and hasattr(value, "item") else value


def checked(hand: Hand, turn: Turn, given: object) -> Move:
    """The legal move that a value stands for. A NumPy scalar or an enum member counts as what it holds."""
    seat, question, legal = turn
    move: object = plain(given)
    if (
        not isinstance(move, str | int)
        or not isinstance(move, type(legal[0]))
        or (question == "bid" and isinstance(move, bool))
        or (question == "play" and move not in RANK)
    ):
        raise MalformedMove(f"Seat {seat} answered {_shown(given)}, but {_WANTED[question]}.")
    if move not in legal:
        raise IllegalMove(f"Seat {seat} {why_illegal(hand, turn, move)}.")
    return legal[legal.index(move)]


def _shown(value: object) -> str:
    return (
        "a huge number" if isinstance(value, int) and not -(10**19) < value < 10**20 else reprlib.repr(value)
    )


def why_illegal(hand: Hand, turn: Turn, move: Move | None) -> str:
    seat, question, legal = turn
    if question == "bid":
        # Any integer is well-formed, and the detail goes into the record and the next request.
        return f"bid {_shown(move)}, but a bid must be from 0 to {legal[-1]}"
    choices = " ".join(map(str, legal))
    if move not in hand.cards[seat]:
        return f"played {move}, which you do not hold; the legal cards are {choices}"
    if hand.trick.cards:
        return f"played {move}, but {SUIT_NAMES[hand.trick.cards[0][1]]} were led and you hold {choices}"
    return f"led {move}, but spades are not broken and you hold {choices}"
