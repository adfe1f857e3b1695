"""The one reader of game records in JSON Lines, such as `games.jsonl`."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from referee.errors import BadInput

Shape = TypeVar("Shape")

MAX_LINE_BYTES = 16 * 1024 * 1024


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
    decode = msgspec.json.Decoder(shape).decode
    end = 0
    # Latin-1 has one character for each byte, so offsets stay exact while Python finds LF, CRLF or CR.
    with path.open(encoding="latin-1", newline="") as file:
        for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), ""), 1):
            if len(text) == MAX_LINE_BYTES:
                raise BadInput(f"Line {number} of {path} is over 16 MB, which no game record is.")
            end += len(text)
            line, ended = text.encode("latin-1").removeprefix(BOM_UTF8), text[-1] in "\r\n"
            if not line or line.isspace():
                continue
            try:
                record = decode(line)
            except (ValueError, RecursionError) as error:
                where = f"Line {number} of {path}"
                if not ended and _is_torn(line):
                    raise TornLine(
                        f"{where} is not a game record: the file ends in the middle of it."
                    ) from None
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
