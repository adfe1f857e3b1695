"""Checks the house rules that a person asks for, against the limits that `Rules` declares."""

from collections.abc import Mapping
from typing import get_args, get_type_hints

import msgspec

from protocol.rules import Rules
from referee.errors import BadInput
from referee.validation import check_known, quoted, whole_number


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
                raise BadInput(f"{field} must be true or false, not {quoted(value)}.")
        elif not (field == "floor" and value is None):
            rules[field] = whole_number(field, value, *limits[field])
    return msgspec.convert(rules, Rules)
