"""What a seat is charged, and how a league's bots fit in a machine's memory budget."""

from collections.abc import Sequence

import psutil
from msgspec import Struct

from referee.hosting.conditions import Conditions
from referee.hosting.instance import SIDECAR_BYTES
from referee.hosting.sources import Source

_WARM_SHARE = 1 / 3


class MemoryPlan(Struct, frozen=True):
    """How a league fits in the budget."""

    tables: int | None = None
    """How many of its tables can be in play at once."""
    block: int | None = None
    """If its bots cannot all be warm: how many can stay so while the others rotate past them."""


def default_budget() -> int:
    memory = psutil.virtual_memory()
    return int(min(memory.total * 0.8, memory.available * 0.9))


def seat_charge(source: Source, bot_memory: int, used: float) -> float:
    """Of a seat that is awake. A container may grow to its limit, and a process has none."""
    return bot_memory + SIDECAR_BYTES if source.contained else used


def room_for_tables(budget: int, warm: float) -> float:
    """The groups at rest keep up to a third of the budget, or every batch would start its bots anew."""
    return budget - min(warm, budget * _WARM_SHARE)


def plan_memory(
    budget: int, bot_memory: int, seats: Sequence[tuple[Source, int]], conditions: Conditions, slots: int
) -> MemoryPlan:
    """`seats` has each bot's source, and the bytes that one seat of it uses."""
    players, sides = conditions.rules.players, conditions.rules.sides
    groups = [used * players for source, used in seats if source.hosted]
    if not (warm := sum(groups)):
        return MemoryPlan()
    group = warm / len(groups)
    table = sides * players * max(seat_charge(source, bot_memory, group / players) for source, _ in seats)
    tables = max(1, min(slots, int(room_for_tables(budget, warm) // table)))
    capacity = max(0, int((budget - tables * table) // group)) + tables * sides
    # The pool stops the group that was used longest ago. So that this is never one of the block, each
    # table needs room for two other groups: the one that plays there now, and the one that did before.
    block = max(1, capacity - 2 * tables) if capacity < len(groups) else None
    return MemoryPlan(tables if tables < slots else None, block)
