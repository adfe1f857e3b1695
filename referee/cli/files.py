"""Reads the files that users bring."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from referee.errors import BadInput

Shape = TypeVar("Shape")

MAX_CONFIG = 1024 * 1024


def read_records(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    from referee.record_lines import read_record_lines

    line = None
    for line in read_record_lines(path, shape):
        yield line.record
    if line is None:
        raise BadInput(f"{path} holds no game records.")


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG:
        raise BadInput(f"{path} is over 1 MB, which is too large for a settings file.")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None
