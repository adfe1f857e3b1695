"""Reads the files that users bring."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from referee.errors import BadInput

Shape = TypeVar("Shape")

MAX_RECORD = 16 * 1024 * 1024
MAX_CONFIG = 1024 * 1024


def read_records(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    from referee.game.records import read_lines

    def lines() -> Iterator[str]:
        empty = True
        with path.open(encoding="utf-8-sig") as file:
            while line := file.readline(MAX_RECORD):
                if len(line) == MAX_RECORD:
                    raise BadInput(f"{path} has a line of over 16 MB, which no game record is.")
                empty = empty and line.isspace()
                yield line
        if empty:
            raise BadInput(f"{path} holds no game records.")

    try:
        yield from read_lines(lines(), shape, str(path))
    except UnicodeDecodeError:
        raise _not_utf8(path) from None


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG:
        raise BadInput(f"{path} is over 1 MB, which is too large for a settings file.")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None


def _not_utf8(path: Path) -> BadInput:
    return BadInput(f"{path} is not UTF-8 text: save it again as UTF-8.")
