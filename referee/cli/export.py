"""`pikk export`"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import click

from referee.errors import BadInput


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

    from referee.report.decisions import as_csv

    out = None if out == Path("-") else out
    if _is_the_input(file, out):
        raise BadInput(f"The export would overwrite {file}, which it reads: choose another --out.")
    csv = form == "csv" if form else bool(out and out.suffix.lower() == ".csv")
    games = _lines(file, bot, csv)
    first = next(games, b"")  # before the output is touched, so that a slip costs no earlier export
    lines = chain(as_csv([]) if csv else [], [first], games)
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


def _lines(file: Path, bot: str | None, csv: bool) -> Iterator[bytes]:
    from referee.cli.files import on_all_cores
    from referee.game.records import Record
    from referee.report.decisions import exported

    names: set[str] = set()
    for seats, lines in on_all_cores(file, Record, partial(exported, str(file), bot, csv)):
        names.update(seats)
        if lines:
            yield lines
    if bot is not None and bot not in names:
        raise BadInput(f"No bot in {file} is named {bot!r}: choose from {', '.join(sorted(names)[:20])}.")
