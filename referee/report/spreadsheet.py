"""CSV and workbooks that Excel opens with their accents intact, and in which no cell is run as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Where the list separator is ";", Excel ignores our quotes, so a cell can also begin in the middle of ours.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@－＝＋＠])')


def as_spreadsheet(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    # Without the byte order mark, Excel reads the file in the system's legacy code page.
    return codecs.BOM_UTF8 + b"".join(spreadsheet_lines(headers, rows))


def as_workbook(title: str, headers: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    from openpyxl import Workbook  # slow to import, and seldom needed
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"

    def cell_of(value: object) -> object:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error
        return cell

    for row in chain([_distinct(headers)], rows):
        sheet.append([cell_of(value) for value in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def spreadsheet_lines(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text)
    for cells in chain([_distinct(map(_defused, headers))], (map(_defused, row) for row in rows)):
        writer.writerow(cells)
        yield text.getvalue().encode()
        text.seek(0)
        text.truncate()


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
