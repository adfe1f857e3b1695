"""Checks of the numbers, names and keys that people type, shared by the command line, the API and the forms."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

import msgspec

from referee.errors import BadInput

MAX_NAME = 64


def whole_number(field: str, value: object, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not least <= value <= most
        or value % 1
    ):
        raise BadInput(f"{field} must be a whole number from {least:,} to {most:,}, not {quoted(value)}.")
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
            raise BadInput(f"Unknown {what} {quoted(key)}: {hint}")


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


def quoted(value: object) -> str:
    return repr(value)[:MAX_NAME]
