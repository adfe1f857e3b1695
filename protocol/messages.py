"""The messages between the referee and a bot, as types. The JSON Schemas beside this file define them."""

from __future__ import annotations

from typing import Literal, Union

from protocol.cards import Card
from protocol.rules import Rules
from protocol.structs import Struct

VERSION = 1

Question = Literal["bid", "play", "draw", "blind"]
"""A kind of decision. Its path is the same word."""

Move = Union[Card, int, bool]  # noqa: UP007 (a bot may run on Python 3.9)
FaultKind = Literal["timeout", "unreachable", "http_error", "malformed", "illegal"]

REPLY_FIELD: dict[Question, str] = {"bid": "bid", "play": "card", "draw": "keep", "blind": "blind"}


class Info(Struct, frozen=True):
    """A bot's reply to `GET /`."""

    protocol: int
    name: str | None = None
    players: tuple[int, ...] = (4,)
    concurrency: int = 1
    notify: bool = False


class PastHand(Struct):
    bids: list[int]
    blind: list[bool]
    tricks_won: list[int]
    scores: list[int]


class Trick(Struct):
    leader: int
    cards: list[Card]


class PastTrick(Trick):
    winner: int


class LastFault(Struct):
    kind: FaultKind
    detail: str


class Decision(Struct, omit_defaults=True, gc=False):
    """The body of `/bid`, `/play`, `/draw` and `/blind`: all that one seat knows."""

    protocol: int
    game: str
    deadline_ms: int
    rules: Rules
    seat: int
    dealer: int
    hand_number: int
    scores: list[int]
    bags: list[int]
    forfeited: list[bool]
    history: list[PastHand]
    cards: list[Card]
    bids: list[int | None]
    blind: list[bool]
    tricks_won: list[int]
    tricks: list[PastTrick]
    trick: Trick
    spades_broken: bool
    legal: list[Move]
    last_fault: LastFault | None
    discards: list[Card] | None = None
    offer: Card | None = None


class End(Struct):
    """The body of `/end`."""

    game: str
    seat: int
    scores: list[int]
    places: list[int]
