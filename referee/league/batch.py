"""The unit of work, which is some sets of one match, and what is reported of it."""

from collections.abc import Callable
from enum import IntEnum

from msgspec import Struct

from protocol.messages import Info
from referee.game.records import Origin
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source


class Need(IntEnum):
    """What a bot needs of the machine that plays it. Each includes the one before."""

    NOTHING = 0
    CORE = 1
    SANDBOX = 2


class Entrant(Struct, frozen=True):
    name: str
    source: Source
    info: Info
    log: str | None = None
    """The name of its log, if not the bot's own."""
    seat_bytes: int = 0
    """The memory that one seat of a hosted bot uses."""

    @property
    def need(self) -> Need:
        return Need(self.source.hosted + self.source.contained)


class SetSpec(Struct, frozen=True):
    """One set to play."""

    seed: str
    origin: Origin


class Batch(Struct, frozen=True):
    id: str
    league: str
    conditions: Conditions
    entrants: tuple[Entrant, ...]
    """The bots to call."""
    absent: tuple[str, ...]
    """The bots that forfeit without being called."""
    deals: tuple[SetSpec, ...]
    tables: int
    """How many sets to play at once: this batch's share of each URL bot's `concurrency`."""
    doubtful: dict[str, float] = {}
    """Bots that must first answer `GET /`, and the seconds that each has to do so."""

    @property
    def need(self) -> Need:
        return max((entrant.need for entrant in self.entrants), default=Need.NOTHING)

    @property
    def remote(self) -> bool:
        """Whether it calls a bot at a URL."""
        return not all(entrant.source.hosted for entrant in self.entrants)


class PlayedSet(Struct, frozen=True):
    set_number: int
    records: list[bytes]
    silent: list[str]
    """The bots that were called and never gave a valid reply."""
    unheard: bool = False
    """Some reply was late or never came, which a broken network would cause too."""
    restarts: dict[str, int] = {}
    """For each hosted bot, how often one of its seats died or hung in this set, and was started again."""


class Outcome(Struct, frozen=True):
    """The last word on a batch. Its sets that were not reported as played are still to play.

    With nothing set, it was called off or its worker was lost, which is nobody's failure.
    """

    seconds: float = 0
    seating_seconds: float = 0
    down: dict[str, str] = {}
    """Bots that did not come up, and why."""
    unplayable: dict[str, str] = {}
    """Bots that cannot be started through no fault of their own, such as a damaged upload, and why."""
    failure: str | None = None


Post = Callable[[PlayedSet | Outcome], None]
