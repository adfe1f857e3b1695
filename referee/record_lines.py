"""The one reader of game records in JSON Lines, such as `games.jsonl`."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from referee.errors import BadInput
from referee.parallel import in_processes

Shape = TypeVar("Shape")
Result = TypeVar("Result")
_Line = tuple[int, int, bytes]
"""Its number, the offset of its end, and its bytes."""

MAX_LINE_BYTES = 16 * 1024 * 1024
_CHUNK_BYTES = 100_000
_CHUNKS_WORTH_SHARING = 20


class RecordLine(msgspec.Struct, Generic[Shape]):
    record: Shape
    number: int
    start: int
    end: int
    """The record's bytes in the file are `start:end`, with its line break and without a BOM."""
    ended: bool
    """Whether it has a line break. Only the last line can lack one."""


class TornLine(BadInput):
    """The file ends in the middle of a record: its writer is still at work, or was killed."""


def read_record_lines(path: Path, shape: type[Shape]) -> Iterator[RecordLine[Shape]]:
    """Each line that is not blank. `TornLine` is raised only after every whole record has been given."""
    return _decoded(path, shape, _lines(path))


def map_records(
    path: Path, shape: type[Shape], function: Callable[[Shape], Result], workers: int
) -> Iterator[Result]:
    """The function's result for each record, in order. A file that is worth it is shared among processes."""
    lines = _lines(path)
    chunks = iter(lambda: list(_up_to(_CHUNK_BYTES, lines)), [])
    large = path.stat().st_size > _CHUNKS_WORTH_SHARING * _CHUNK_BYTES
    with closing(
        in_processes(partial(_map_chunk, path, shape, function), chunks, workers if large else 1)
    ) as mapped:
        for results, error in mapped:
            yield from results
            if error:
                raise error


def _map_chunk(
    path: Path, shape: type[Shape], function: Callable[[Shape], Result], lines: list[_Line]
) -> tuple[list[Result], BadInput | None]:
    """An error comes after the results of the records before it, as it would in one process."""
    results = []
    try:
        for line in _decoded(path, shape, lines):
            results.append(function(line.record))
    except BadInput as error:
        return results, error
    return results, None


def _up_to(size: int, lines: Iterator[_Line]) -> Iterator[_Line]:
    for line in lines:
        yield line
        if (size := size - len(line[2])) < 0:
            return


def _lines(path: Path) -> Iterator[_Line]:
    end = 0
    # Latin-1 has one character for each byte, so offsets stay exact while Python finds LF, CRLF or CR.
    with path.open(encoding="latin-1", newline="") as file:
        for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), ""), 1):
            if len(text) == MAX_LINE_BYTES:
                raise BadInput(f"Line {number} of {path} is over 16 MB, which no game record is.")
            end += len(text)
            if (line := text.encode("latin-1").removeprefix(BOM_UTF8)) and not line.isspace():
                yield number, end, line


def _decoded(path: Path, shape: type[Shape], lines: Iterable[_Line]) -> Iterator[RecordLine[Shape]]:
    decode = msgspec.json.Decoder(shape).decode
    for number, end, line in lines:
        ended = line[-1] in b"\r\n"
        try:
            record = decode(line)
        except (ValueError, RecursionError) as error:
            where = f"Line {number} of {path}"
            if not ended and _is_torn(line):
                raise TornLine(f"{where} is not a game record: the file ends in the middle of it.") from None
            if line.decode(errors="ignore").encode() != line:
                raise BadInput(f"{where} is not UTF-8 text: save the file again as UTF-8.") from None
            raise BadInput(f"{where} is not a game record: {error}.") from None
        yield RecordLine(record, number, end - len(line), end, ended)


def _is_torn(line: bytes) -> bool:
    """A write that was cut off leaves the start of an object or, after a power cut, zeros."""
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return line.startswith((b"{", b"\0"))
    return False
