"""Checks the seeds and house rules that a program passes."""

import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.house_rules import check_rules
from referee.game.illegal import plain
from referee.validation import quoted

Seed = str | int | None


def seed_of(seed: Seed) -> str:
    seed = plain(seed)
    if seed is None:
        return secrets.token_hex(32)
    if not isinstance(seed, str | int):
        raise BadInput(f"A seed must be text or a whole number, not {quoted(seed)}.")
    return str(seed)


def rules_of(given: Mapping[str, Any]) -> Rules:
    try:
        return _checked_rules(**given)
    except TypeError:  # a value such as a list, which cannot be a key of the cache
        return check_rules(given)


@lru_cache(maxsize=256, typed=True)
def _checked_rules(**given: Any) -> Rules:
    """Checking takes longer than playing a hand."""
    return check_rules({rule: plain(value) for rule, value in given.items()})
