"""Reads the files that users bring."""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from referee.errors import BadInput

Shape = TypeVar("Shape")
Result = TypeVar("Result")

MAX_CONFIG = 1024 * 1024


def read_records(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    from referee.record_lines import read_record_lines

    return _not_empty(path, (line.record for line in read_record_lines(path, shape)))


def on_all_cores(path: Path, shape: type[Shape], function: Callable[[Shape], Result]) -> Iterator[Result]:
    from referee.hosting.cores import usable_cores
    from referee.record_lines import map_records

    return _not_empty(path, map_records(path, shape, function, usable_cores()))


def _not_empty(path: Path, results: Iterator[Result]) -> Iterator[Result]:
    result = None
    for result in results:
        yield result
    if result is None:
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
