"""The standings as files: JSON for scripts, CSV for spreadsheets, and a page that works offline."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from protocol.rules import Rules
from referee.ratings.standings import Standings
from referee.report.pages import render

COLUMNS = ("rank", "name", "elo", "elo_low", "elo_high", "games", "wins", "draws", "losses", "faults")

_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Where the list separator is ";", Excel ignores our quotes, so a cell can also begin in the middle of ours.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@－＝＋＠])')


class Facts(Struct, frozen=True):
    """What the standings say about the league that they come from."""

    title: str
    rules: Rules
    deadline_ms: int
    games_done: int
    games_total: int
    seed_hash: str
    seed: str | None
    """None until it is revealed."""
    seed_typed: bool
    """The organiser chose the seed, so it may have been known or guessed."""
    unisolated: frozenset[str]
    """Bots at a URL: one server holds all their seats and sees every deal from each side."""


def as_json(standings: Standings, facts: Facts | None = None) -> bytes:
    document: dict[str, Any] = msgspec.structs.asdict(standings)
    if facts is not None:
        document["standings"] = [
            msgspec.structs.asdict(row) | {"isolated": row.name not in facts.unisolated}
            for row in standings.standings
        ]
        # A set has no order, and the same league must give the same bytes.
        document["league"] = msgspec.structs.asdict(facts) | {"unisolated": sorted(facts.unisolated)}
    return msgspec.json.encode(document) + b"\n"


def as_csv(standings: Standings, extra: Mapping[str, Mapping[str, object]] | None = None) -> bytes:
    """`extra` maps a bot's name to further columns. A bot that lacks one of them gets an empty cell.

    With `extra`, a bot that has no games yet gets a row too, so that nobody is missed in marking.
    """
    extra = extra or {}
    ours = [*COLUMNS, "pool"] if len(standings.pools) > 1 else [*COLUMNS]
    theirs = list(dict.fromkeys(column for columns in extra.values() for column in columns))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_distinct(map(_defused, ours + theirs)))
    for row in standings.standings:
        further = extra.get(row.name, {})
        cells = [getattr(row, column) for column in ours] + [further.get(column) for column in theirs]
        writer.writerow(map(_defused, cells))
    for name in standings.unplayed if extra else ():
        further = extra.get(name, {})
        known = {"name": name, "games": 0}
        writer.writerow(map(_defused, [*map(known.get, ours), *map(further.get, theirs)]))
    # Without the byte order mark, Excel reads the file in the system's legacy code page.
    return text.getvalue().encode("utf-8-sig")


def as_html(standings: Standings, facts: Facts) -> str:
    return render("standings_file.html", standings=standings, facts=facts)


def _defused(value: object) -> str:
    """The cell's text, with an apostrophe wherever a spreadsheet could start to read a formula."""
    text = "" if value is None else str(value)
    if isinstance(value, int | float) or _NEGATIVE_NUMBER.fullmatch(text):
        return text
    return _FORMULA_START.sub("'", text)


def _distinct(headers: Iterable[str]) -> list[str]:
    """A roster may have a `name` of its own, which must not hide ours from a reader that goes by header."""
    taken: list[str] = []
    for header in headers:
        candidate, number = header, 1
        while candidate in taken:
            number += 1
            candidate = f"{header}_{number}"
        taken.append(candidate)
    return taken
