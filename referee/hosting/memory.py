"""How a league's bots fit in a machine's memory budget."""

from collections.abc import Sequence

from msgspec import Struct

from referee.hosting.conditions import Conditions
from referee.hosting.instance import SIDECAR_BYTES
from referee.hosting.sources import Source

WARM_SHARE = 1 / 3
"""Of the budget. Tables may not take this from the groups at rest, or every batch would start its bots anew."""


class MemoryPlan(Struct, frozen=True):
    """How a league fits in the budget."""

    tables: int | None = None
    """How many of its tables can be in play at once."""
    block: int | None = None
    """If its bots cannot all be warm: how many can stay so while the others rotate past them."""


def plan_memory(
    budget: int, bot_memory: int, seats: Sequence[tuple[Source, int]], conditions: Conditions, slots: int
) -> MemoryPlan:
    """`seats` has each bot's source, and the bytes that one seat of it uses."""
    players, sides = conditions.rules.players, conditions.rules.sides
    groups = [used * players for source, used in seats if source.hosted]
    if not (warm := sum(groups)):
        return MemoryPlan()
    group = warm / len(groups)
    contained = any(source.contained for source, _ in seats)
    table = sides * (players * (bot_memory + SIDECAR_BYTES) if contained else group)
    tables = max(1, min(slots, int((budget - min(warm, budget * WARM_SHARE)) // table)))
    capacity = max(0, int((budget - tables * table) // group)) + tables * sides
    # Each table has a visitor, and the one before it must be older than the block when room is made.
    block = max(1, capacity - 2 * tables) if capacity < len(groups) else None
    return MemoryPlan(tables if tables < slots else None, block)
