"""The game record: one line of `games.jsonl`. `protocol/schemas/record.json` defines it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from protocol.cards import Card
from protocol.messages import FaultKind
from protocol.rules import Rules
from protocol.scoring import Reason


class HandRecord(Struct, omit_defaults=True):
    dealer: int
    dealt: list[list[Card]]
    bids: list[int | None]
    plays: list[Card]
    scores: list[int] | None
    bags: list[int]
    blind: list[bool] | None = None
    stock: list[Card] | None = None
    keeps: list[bool] | None = None


class Fault(Struct):
    seat: int
    hand_number: int
    move: int
    kind: FaultKind
    detail: str


class Result(Struct):
    scores: list[int]
    places: list[int]
    reason: Reason


class ReplyTimes(Struct):
    """How long one seat took over the replies that came in time."""

    calls: int
    total_ms: float
    max_ms: float
    histogram: list[tuple[float, int]]
    """Pairs of a bucket's upper edge in milliseconds and its count. Histograms of many games add up."""


class Origin(Struct, frozen=True):
    """Where in a league a game belongs. With the seed, this is enough to deal it again."""

    seed_hash: str
    pairing: tuple[str, ...]
    set_number: int
    rotation: int
    round: int


class Record(Struct, kw_only=True):
    format: Literal[1]
    id: str
    set: str
    origin: Origin | None = None
    rules: Rules
    deadline_ms: int = 500
    seats: list[str]
    game_ids: list[str] = []
    """By seat, the `game` field of its requests."""
    absent: list[int] = []
    """The sides that forfeited before the first hand, without being called."""
    hands: list[HandRecord]
    faults: list[Fault]
    reply_times: list[ReplyTimes] = []
    result: Result


class Places(Struct, gc=False):
    places: Annotated[tuple[Annotated[int, Meta(ge=1)], ...], Meta(min_length=2, max_length=3)]


class FaultySeat(Struct, gc=False):
    seat: Annotated[int, Meta(ge=0)]


class Summary(Struct, gc=False):
    """The part of a record that standings need."""

    set: str | int
    seats: Annotated[tuple[str, ...], Meta(min_length=2, max_length=4)]
    result: Places
    faults: tuple[FaultySeat, ...] = ()
    id: str | int | None = None
    absent: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    """The sides that forfeited without being called."""

    def __post_init__(self) -> None:
        sides = len(self.result.places)
        if self.seats != self.seats[:sides] * (len(self.seats) // sides):
            raise ValueError(f"its seats do not make {sides} sides of one bot each")
        if len({*self.seats}) != sides:
            raise ValueError("one bot plays two of its sides")
        if self.faults and max(fault.seat for fault in self.faults) >= len(self.seats):
            raise ValueError("a fault names a seat that is not at the table")
        if self.absent and max(self.absent) >= sides:
            raise ValueError("`absent` names a side that is not at the table")
