"""What the dispatcher needs of whoever plays its batches."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from referee.hosting.conditions import Conditions
from referee.hosting.memory import MemoryPlan
from referee.league.batch import Batch, Entrant, Need, Post


class WorkerState(Struct):
    name: str
    slots: int
    batches: int
    sets: int
    """Played since it joined."""
    note: str | None = None


class Executor(Protocol):
    """Whoever plays the batches."""

    @property
    def slots(self) -> int: ...

    @property
    def hosted_slots(self) -> int: ...

    def can_take(self, need: Need) -> bool: ...

    def states(self) -> list[WorkerState]: ...

    def plan_memory(self, entrants: Sequence[Entrant], conditions: Conditions) -> MemoryPlan: ...

    def submit(self, batch: Batch, post: Post) -> None: ...

    def wind_down(self, batch_id: str) -> None:
        """Finish and report the sets of this batch that are in play, and start no other. There may be none."""

    def cancel(self, batch_id: str) -> None:
        """Stop at once, and lose the sets that are in play."""

    def retire(self, league: str) -> None: ...
