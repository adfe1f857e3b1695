"""Reads a class list as a spreadsheet saves it."""

import csv
import io
import re
import string
from collections.abc import Iterator
from itertools import islice, zip_longest

from referee.errors import BadInput
from referee.service.people.access import key_of
from referee.validation import check_name

MAX_BYTES = 1_000_000
MAX_COLUMNS = 50
_TITLE_ROWS = 30
# The column that names the team. A list of people with no team column makes each of them a team.
_TEAM_HEADINGS = (("team", "teams", "teamname"), ("name",))

Roster = dict[str, dict[str, str]]
"""For each team, its other columns."""


def read_roster(content: bytes) -> Roster:
    """Rows of the same team, such as one for each member, are joined."""
    if len(content) > MAX_BYTES:
        raise BadInput("The roster is over 1 MB, which is too large for a list of teams.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput('The roster is not UTF-8 text. In Excel, save it as "CSV UTF-8".') from None
    try:
        header, team_column, rows = _below_header(text)
        return _teams(header, team_column, rows)
    except csv.Error as error:
        raise BadInput(f"The roster is not a CSV file: {error}.") from None


def _below_header(text: str) -> tuple[list[str], int, Iterator[tuple[int, list[str]]]]:
    for headings in _TEAM_HEADINGS:
        found = []
        for delimiter in ",;\t":
            rows = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), 1)
            for number, row in islice(rows, _TITLE_ROWS):
                columns = [
                    i for i, cell in enumerate(row) if re.sub(r"[\W_]", "", cell).casefold() in headings
                ]
                if columns:
                    found.append((sum(bool(cell.strip()) for cell in row), -number, delimiter, row, columns))
        if found:
            # A title may say "Teams" too, but the header has more cells.
            _, line, delimiter, header, columns = max(found, key=lambda candidate: candidate[:2])
            if len(columns) > 1:
                raise BadInput(
                    f"Row {-line} of the roster has two columns that could name the team: rename one."
                )
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            return [cell.strip() for cell in header], columns[0], islice(enumerate(reader, 1), -line, None)
    raise BadInput('The roster needs a header row with a column called "Team" (or "Name").')


def _teams(header: list[str], team_column: int, rows: Iterator[tuple[int, list[str]]]) -> Roster:
    if len(header) > MAX_COLUMNS:
        raise BadInput(f"The roster has more than {MAX_COLUMNS} columns.")
    titles = [title or f"column {index}" for index, title in enumerate(header, 1)]
    if twice := next((title for title in titles if titles.count(title) > 1), None):
        raise BadInput(f"The roster has two columns called {twice!r}: rename one.")
    teams: dict[str, tuple[str, dict[str, list[str]]]] = {}
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells == header:
            continue
        if any(cells[len(header) :]):
            raise BadInput(f"Row {number} of the roster has more cells than the header has columns.")
        try:
            name = check_name("".join(cells[team_column : team_column + 1]), "team")
        except BadInput as error:
            raise BadInput(f"Row {number} of the roster: {error}") from None
        # A ruled line, or a dash for "no team", must not become a team.
        if not name.strip(string.punctuation + "–— "):
            raise BadInput(
                f"Row {number} of the roster has {name!r} as its team: name one, or remove the row."
            )
        columns = teams.setdefault(key_of(name), (name, {}))[1]
        for index, (title, cell) in enumerate(zip_longest(titles, cells[: len(header)], fillvalue="")):
            if index != team_column and (cell or header[index]):
                columns.setdefault(title, []).append(cell)
    if not teams:
        raise BadInput("The roster has a header, but no teams below it.")
    return {
        name: {title: "; ".join(dict.fromkeys(filter(None, cells))) for title, cells in columns.items()}
        for name, columns in teams.values()
    }
