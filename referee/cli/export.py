"""`pikk export`"""

import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.report.decisions import Row


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="Write to this file.  [default: stdout]")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"]),
    help="[default: csv if --out ends in .csv, else jsonl]",
)
@click.option("--bot", metavar="NAME", help="Only this bot's decisions.")
def export(file: Path, out: Path | None, form: str | None, bot: str | None) -> None:
    """Write one row for each decision in game records, for training."""
    from codecs import BOM_UTF8

    from referee.report.decisions import as_csv, as_jsonl

    out = None if out == Path("-") else out
    if _is_the_input(file, out):
        raise BadInput(f"The export would overwrite {file}, which it reads: choose another --out.")
    csv = form == "csv" if form else bool(out and out.suffix.lower() == ".csv")
    rows = _rows(file, bot)
    first = next(rows, None)  # before the output is touched, so that a slip costs no earlier export
    lines = (as_csv if csv else as_jsonl)(chain([first] if first else [], rows))
    try:
        if out:
            with out.open("wb") as target:
                target.writelines(chain([BOM_UTF8] if csv else [], lines))
        else:
            sys.stdout.buffer.writelines(lines)
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader has had enough. Python flushes stdout again as it exits, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_the_input(file: Path, out: Path | None) -> bool:
    if out:
        return out.exists() and out.samefile(file)
    return file.is_file() and os.path.samestat(file.stat(), os.fstat(sys.stdout.fileno()))


def _rows(file: Path, bot: str | None) -> Iterator["Row"]:
    from referee.cli.files import read_records
    from referee.game.records import Record
    from referee.game.replay import WrongRecord
    from referee.game.verify import check_play
    from referee.report.decisions import rows_of

    names: set[str] = set()
    for record in read_records(file, Record):
        names.update(record.seats)
        if bot is None or bot in record.seats:
            try:
                check_play(record)
            except WrongRecord as wrong:
                raise BadInput(f"Game {record.id!r} of {file} is wrong: {wrong}.") from None
            yield from rows_of(record, bot)
    if bot is not None and bot not in names:
        raise BadInput(f"No bot in {file} is named {bot!r}: choose from {', '.join(sorted(names)[:20])}.")
