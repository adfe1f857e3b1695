"""Reads a class list: finds its header and its team column, and gives each person's row."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from msgspec import Struct

from referee.errors import BadInput
from referee.service.people.sheets import Sheet, sheets_of
from referee.validation import check_name, quoted

MAX_COLUMNS = 50
MAX_PEOPLE = 25_000
_TITLE_ROWS = 30
# The best first. A list of people with no team or group column makes each of them a team.
_TEAM_HEADINGS = (("team", "teams", "teamname"), ("group", "groups", "groupname"), ("name",))
_MARKS = string.punctuation + "–— "

Cells = dict[str, str]


class Person(Struct):
    team: str | None
    cells: Cells


class Roster(Struct):
    columns: list[str]
    team_column: str
    people: list[Person]


class _Header(Struct):
    sheet: Sheet
    number: int
    cells: list[str]

    @property
    def titles(self) -> list[str]:
        return [title or f"column {index}" for index, title in enumerate(self.cells, 1)]


def read_roster(content: bytes, team_column: str | None = None, encoding: str | None = None) -> Roster:
    header, column = _find_header(sheets_of(content, encoding), team_column)
    titles = header.titles
    if len(titles) > MAX_COLUMNS:
        raise BadInput(f"The roster has more than {MAX_COLUMNS} columns.")
    if twice := next((title for title in titles if titles.count(title) > 1), None):
        raise BadInput(f"The roster has two columns called {quoted(twice)}: rename one.")
    people = list(islice(_people(header, column), MAX_PEOPLE + 1))
    if len(people) > MAX_PEOPLE:
        raise BadInput(f"The roster has more than {MAX_PEOPLE:,} rows.")
    if not people:
        raise BadInput("The roster has a header, but no teams below it.")
    return Roster([title for title in header.cells if title], titles[column], people)


def columns_of(content: bytes, encoding: str | None = None) -> list[str]:
    """The headings to choose a team column from, for a roster that cannot be read yet."""
    with suppress(BadInput):
        return _likely_headings(_top_rows(sheets_of(content, encoding)))
    return []


def names_groups(heading: str | None) -> bool:
    return any(plain(heading or "") in headings for headings in _TEAM_HEADINGS[:-1])


def plain(text: str) -> str:
    """Only the letters and digits, in one case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)).casefold()


def _top_rows(sheets: list[Sheet]) -> list[_Header]:
    """The rows that could be the header, the fullest first: a title may say "Teams" too, but has fewer cells."""
    rows, errors = [], []
    for sheet in sheets:
        try:
            for number, cells in islice(sheet(), _TITLE_ROWS):
                rows.append(_Header(sheet, number, cells))
        except BadInput as error:  # with the wrong delimiter, a text's quotes are out of place
            errors.append(error)
    if errors and not rows:
        raise errors[0]
    return sorted(rows, key=lambda row: (-sum(map(bool, row.cells)), row.number))


def _likely_headings(rows: list[_Header]) -> list[str]:
    return [cell for row in rows[:1] for cell in row.cells[:MAX_COLUMNS] if cell]


def _find_header(sheets: list[Sheet], chosen: str | None) -> tuple[_Header, int]:
    rows = _top_rows(sheets)
    if chosen:
        found = _named(rows, lambda cell: cell == chosen.strip()) or _named(
            rows, lambda cell: bool(plain(cell)) and plain(cell) == plain(chosen)
        )
    else:
        named = [_named(rows, lambda cell: plain(cell) in words) for words in _TEAM_HEADINGS]  # noqa: B023
        # A title such as "Teams" must not beat the header below it, which has a Group or a Name.
        found = next((one for one in named if one and not _is_title(one[0], rows)), None)
    if not found:
        wanted = quoted(chosen) if chosen else '"Team", "Group" or "Name"'
        headings = ", ".join(map(quoted, _likely_headings(rows)))[:120]
        choose = f" Add one, or choose the team column from: {headings}." if headings else ""
        raise BadInput(f"The roster needs a header row with a column called {wanted}.{choose}")
    header, columns = found
    if len(columns) > 1:
        raise BadInput(
            f"Row {header.number} of the roster has two columns that could name the team: "
            "choose the team column, or rename one."
        )
    return header, columns[0]


def _named(rows: list[_Header], fits: Callable[[str], bool]) -> tuple[_Header, list[int]] | None:
    for row in rows:
        if columns := [index for index, cell in enumerate(row.cells) if fits(cell)]:
            return row, columns
    return None


def _is_title(header: _Header, rows: list[_Header]) -> bool:
    """One cell, with a fuller row below it that has a heading for the team."""
    words = {word for words in _TEAM_HEADINGS for word in words}
    below = (row for row in rows if row.number > header.number and sum(map(bool, row.cells)) > 1)
    return sum(map(bool, header.cells)) == 1 and any(
        plain(cell) in words for row in below for cell in row.cells
    )


def _people(header: _Header, team_column: int) -> Iterator[Person]:
    titles = header.titles
    for number, cells in header.sheet():
        ruled_line = not "".join(cells).strip(_MARKS)
        if number <= header.number or cells == header.cells or ruled_line:
            continue
        if any(cells[len(titles) :]):
            raise BadInput(f"Row {number} of the roster has more cells than the header has columns.")
        row = list(zip_longest(titles, header.cells, cells[: len(titles)], fillvalue=""))
        team = row[team_column][2]
        try:
            name = check_name(team, "team") if team.strip(_MARKS) else None  # a dash means "no team"
        except BadInput as error:
            raise BadInput(f"Row {number} of the roster: {error}") from None
        yield Person(name, {title: cell for title, heading, cell in row if heading or cell})
