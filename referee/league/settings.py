"""A league's settings, and the one validation that the command line, the API and the forms share."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args, get_type_hints

import msgspec
import psutil
from msgspec import Struct

from protocol.rules import Rules
from referee.errors import BadInput
from referee.table.greeting import STARTUP_SECONDS

MAX_BOTS = 200
MAX_SETS = 1_000_000
MAX_DEADLINE_MS = 60_000
MAX_NAME = 64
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


def usable_cpus() -> list[int]:
    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    return allowed or list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    return len(usable_cpus())


def check_workers(count: object) -> int:
    return usable_cores() if count is None else whole_number("workers", count, 1, 512)


def check_startup(seconds: object) -> float:
    return STARTUP_SECONDS if seconds is None else whole_number("startup_seconds", seconds, 1, 3600)


def whole_number(field: str, value: object, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not least <= value <= most
        or value % 1
    ):
        raise BadInput(f"{field} must be a whole number from {least:,} to {most:,}, not {_quoted(value)}.")
    return int(value)


def typed_value(text: str) -> object:
    """What a person means by a value that they typed: a number, true, false or null. Else the text."""
    try:
        return msgspec.json.decode(text.lower(), type=int | float | bool | None)
    except ValueError:
        return text


def check_known(what: str, keys: Iterable[str], known: Sequence[str]) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key[:MAX_NAME].lower(), known, 1)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}."
            raise BadInput(f"Unknown {what} {_quoted(key)}: {hint}")


def rule_limits() -> dict[str, tuple[int, int]]:
    """The least and the most that each numeric rule may be, as `Rules` declares them."""
    limits = {}
    for field, hint in get_type_hints(Rules, include_extras=True).items():
        for part in (*get_args(hint), *(inner for outer in get_args(hint) for inner in get_args(outer))):
            if isinstance(part, msgspec.Meta):
                limits[field] = (int(part.ge or 0), int(part.le or 0))
    return limits


def check_rules(given: Mapping[str, object]) -> Rules:
    check_known("rule", given, Rules.__struct_fields__)
    limits = rule_limits()
    rules = dict(given)
    for field, value in given.items():
        if field not in limits:
            if not isinstance(value, bool):
                raise BadInput(f"{field} must be true or false, not {_quoted(value)}.")
        elif not (field == "floor" and value is None):
            rules[field] = whole_number(field, value, *limits[field])
    return msgspec.convert(rules, Rules)


def check_name(name: str, what: str = "bot") -> str:
    """Any printable text will do, as long as it can stand in a URL's path."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name:
        raise BadInput(f"A {what}'s name cannot be blank.")
    if len(name) > MAX_NAME:
        raise BadInput(f"A {what}'s name can have at most {MAX_NAME} characters.")
    if not name.isprintable():
        raise BadInput(f"A {what}'s name cannot hold control or invisible characters.")
    if what == "bot" and re.search(r"(^|/)\.{0,2}(/|$)", name):
        raise BadInput("A bot's name cannot be only dots, or have a slash with no word on one side.")
    return name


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


def _quoted(value: object) -> str:
    return repr(value)[:MAX_NAME]
