"""Messages as dataclasses, for a Python without msgspec. Types are not checked: a bot trusts its referee."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import Any

from protocol.scalars import plain

DECODE_ERRORS = (ValueError, TypeError, AttributeError, RecursionError)


class Meta:
    def __init__(self, **limits: int) -> None:
        self.limits = limits


class Struct:
    def __init_subclass__(cls, frozen: bool = False, **options: bool) -> None:
        dataclass(cls, frozen=frozen)


def decoder(kind: type) -> Callable[[bytes], Any]:
    return lambda body: _build(kind, json.loads(body))


def encode(value: object) -> bytes:
    return _encoder.encode(value).encode()


def _build(kind: type, given: dict[str, Any]) -> Any:
    known = _inner_kinds(kind)
    values = {name: value for name, value in given.items() if name in known}
    for name, inner in known.items():
        if inner and (value := values.get(name)):
            values[name] = (
                [_build(inner, one) for one in value] if type(value) is list else _build(inner, value)
            )
    return kind(**values)


@cache
def _inner_kinds(kind: type) -> dict[str, type | None]:
    """For each field, the struct that its annotation names. That stays text, which Python 3.9 cannot evaluate."""
    scope = vars(sys.modules[kind.__module__])
    structs = {name: value for name, value in scope.items() if Struct in getattr(value, "__mro__", ())}
    return {
        field.name: next(
            (structs[word] for word in re.findall(r"\w+", str(field.type)) if word in structs), None
        )
        for field in fields(kind)
    }


def _as_json(value: Any) -> object:
    return asdict(value) if isinstance(value, Struct) else plain(value)  # type: ignore[call-overload]


_encoder = json.JSONEncoder(default=_as_json, separators=(",", ":"))
