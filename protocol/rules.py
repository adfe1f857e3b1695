"""The house rules that a league may change."""

from __future__ import annotations

from typing import Annotated

from protocol.structs import Meta, Struct

Points = Annotated[int, Meta(ge=0, le=100_000)]

BLIND_NIL_DEFICIT = 100
"""How far behind the leader a side must be to bid nil blind."""


class Rules(Struct, frozen=True):
    players: Annotated[int, Meta(ge=2, le=4)] = 4
    target: Annotated[int, Meta(ge=1, le=1_000_000)] = 500
    max_hands: Annotated[int, Meta(ge=1, le=1000)] = 40
    nil: Points = 100
    blind_nil: Points = 0
    nil_tricks_count: bool = False
    bag_limit: Annotated[int, Meta(ge=1, le=100_000)] = 10
    bag_penalty: Points = 100
    floor: Annotated[int, Meta(ge=-1_000_000, le=1_000_000)] | None = None

    @property
    def sides(self) -> int:
        return 3 if self.players == 3 else 2

    @property
    def hand_size(self) -> int:
        return 17 if self.players == 3 else 13

    def seats_of(self, side: int) -> range:
        return range(side, self.players, self.sides)
