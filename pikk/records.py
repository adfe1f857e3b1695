"""Reads and writes game records, and lists the choices made in one."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from protocol.messages import Decision, FaultKind, Move, Question
from referee.cli import files
from referee.errors import BadInput
from referee.game.records import Record
from referee.game.replay import WrongRecord


class Choice(Struct):
    """One decision that a bot was asked for. It is a row of `pikk export`, with the request as `decision`."""

    game: str
    bot: str
    seat: int
    hand: int
    move_number: int
    question: Question
    move: Move
    fault: FaultKind | None
    hand_points: int | None
    place: int
    decision: Decision


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The games of a file of records, or of a league's folder, one at a time."""
    file = Path(path).expanduser()
    if file.is_dir():
        file /= "games.jsonl"
    if not file.exists():
        raise BadInput(f"{file} does not exist: give a file of game records, or a league's folder.")
    return files.read_records(file, Record)


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write a new file that `pikk rate`, `verify`, `export` and `replay` can read."""
    try:
        with Path(path).expanduser().open("xb") as file:
            file.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    except FileExistsError:
        raise BadInput(f"{path} exists already: choose another name, or delete it first.") from None


def choices(record: Record, bot: str | None = None) -> Iterator[Choice]:
    """Each decision of a game, or only those of one bot, with the move that was made."""
    from referee.report.decisions import rows_of

    try:
        rows = rows_of(record, bot)
    except WrongRecord as wrong:
        raise BadInput(f"Game {record.id!r} is wrong: {wrong}.") from None
    for row in rows:
        fields = msgspec.structs.asdict(row)
        yield Choice(decision=msgspec.json.decode(fields.pop("request"), type=Decision), **fields)
