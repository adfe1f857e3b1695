"""CSV that Excel opens with its accents intact, and in which no cell is run as a formula."""

import csv
import io
import re
from collections.abc import Iterable

_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Where the list separator is ";", Excel ignores our quotes, so a cell can also begin in the middle of ours.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@－＝＋＠])')


def as_spreadsheet(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_distinct(map(_defused, headers)))
    writer.writerows(map(_defused, row) for row in rows)
    # Without the byte order mark, Excel reads the file in the system's legacy code page.
    return text.getvalue().encode("utf-8-sig")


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
