"""What a league is asked to play, and what its format is told of each finished set."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from referee.game.records import Summary
from referee.hosting.conditions import Conditions
from referee.league.batch import Entrant
from referee.league.pairings import Pairing
from referee.league.settings import Schedule


class Plan(Struct, frozen=True):
    key: str
    entrants: tuple[Entrant, ...]
    conditions: Conditions
    sets: int
    seeds: tuple[tuple[int, str], ...]
    """Each seed, with the first round that is dealt from it. All but the last are public, and used up."""
    withdrawn: frozenset[str] = frozenset()
    last_round: int | None = None
    """Where a time budget ends the league."""
    schedule: Schedule = Schedule()

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def sides(self) -> int:
        return self.conditions.rules.sides


class SetResult(Struct, frozen=True):
    pairing: Pairing
    number: int
    round: int
    games: Sequence[Summary]


class Format(Protocol):
    """Its answers depend on which sets have ended, but never on the order in which they did."""

    def revise(self, plan: Plan) -> None:
        """Called before all else, and again whenever the plan changes."""

    def add(self, result: SetResult) -> None: ...

    def wanted(self) -> Mapping[Pairing, int]:
        """How many sets each pairing is to have played. A pairing may be left out until that changes."""

    def round_of(self, pairing: Pairing, number: int) -> int:
        """The round of a set that is wanted. Earlier rounds are played first."""

    def sets_to_come(self) -> int:
        """How many more sets it expects to want, once those that it wants now have ended."""
