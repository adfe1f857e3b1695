"""A league's settings, and the one validation that the command line, the API and the forms share."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.house_rules import check_rules
from referee.validation import whole_number

MAX_BOTS = 200
MAX_SETS = 1_000_000
MAX_DEADLINE_MS = 60_000
MAX_SEED = 1000
DEFAULT_SETS = 10
DEFAULT_DEADLINE_MS = 500


class Settings(Struct, frozen=True):
    rules: Rules = Rules()
    sets: int = DEFAULT_SETS
    deadline_ms: int = DEFAULT_DEADLINE_MS


def check_settings(rules: Mapping[str, object], sets: object = None, deadline_ms: object = None) -> Settings:
    return Settings(
        check_rules(rules),
        whole_number("sets", DEFAULT_SETS if sets is None else sets, 1, MAX_SETS),
        whole_number(
            "deadline_ms", DEFAULT_DEADLINE_MS if deadline_ms is None else deadline_ms, 1, MAX_DEADLINE_MS
        ),
    )


def check_entrants(names: Sequence[str], rules: Rules) -> None:
    if len(names) < rules.sides:
        raise BadInput(
            f"A league with {rules.players} players at a table needs at least {rules.sides} bots, "
            f"and this one has {len(names)}."
        )
    if len(names) > MAX_BOTS:
        raise BadInput(f"A league can have at most {MAX_BOTS} bots, and this one has {len(names)}.")
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise BadInput(f"Two bots are named {name}: give each a name of its own.")
        seen.add(name.casefold())


def check_seed(seed: str) -> str:
    if not 0 < len(seed) <= MAX_SEED or not seed.isprintable():
        raise BadInput(f"A seed must be from 1 to {MAX_SEED:,} printable characters.")
    return seed
