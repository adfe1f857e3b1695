"""The cells of a CSV file or an Excel workbook, as text."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import partial
from typing import Any

from referee.errors import BadInput
from referee.validation import quoted

MAX_BYTES = 1_000_000
MAX_UNPACKED_BYTES = 10_000_000
_SHEETS_SEARCHED = 20
_COLUMNS_READ = 256
_EXCEL_ROWS = 2**20
# Python also has codecs that are no character sets, and some of those take quadratic time.
_CHARACTER_SETS = re.compile(r"utf-(8|16|32).*|cp\d+|(iso8859|mac|koi8|euc|gb|big5|shift_jis|tis).*|ascii")

Rows = Iterator[tuple[int, list[str]]]
"""Each row that holds something, with its number."""
Sheet = Callable[[], Rows]


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def sheets_of(content: bytes, encoding: str | None = None) -> list[Sheet]:
    """The ways to read the file: each sheet of a workbook, or a text with each delimiter."""
    if len(content) > MAX_BYTES:
        raise BadInput("The roster is over 1 MB, which is too large for a list of teams.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput("The roster is an old .xls workbook, or has a password. Save it as a plain .xlsx.")
    if is_workbook(content):
        return _worksheets(content)
    text = _decoded(content, encoding or "UTF-8")
    return [partial(_csv_rows, text, delimiter) for delimiter in ",;\t"]


def _decoded(content: bytes, encoding: str) -> str:
    try:
        known = _CHARACTER_SETS.fullmatch(codecs.lookup(encoding).name)
    except (LookupError, ValueError):
        known = None
    if not known:
        raise BadInput(f"Unknown encoding {quoted(encoding)}: give one such as utf-8 or windows-1250.")
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise BadInput(
            f"The roster is not {encoding[:20]} text. Choose its encoding, such as windows-1250, "
            'or in Excel save it as "CSV UTF-8" or as .xlsx.'
        ) from None


def _csv_rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        for number, row in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in row]):
                yield number, cells
    except csv.Error as error:
        raise BadInput(f"The roster is not a CSV file: {error}, in line {reader.line_num}.") from None


def _unreadable() -> BadInput:
    return BadInput("The roster is not a workbook that can be read. Save it again as .xlsx or as CSV.")


def _worksheets(content: bytes) -> list[Sheet]:
    import openpyxl  # slow to import, and seldom needed

    try:
        # zipfile never gives more of a file than the size that is declared here.
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(file.file_size for file in archive.infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            book = openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True, keep_links=False
            )
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return [partial(_worksheet_rows, sheet) for sheet in shown[:_SHEETS_SEARCHED]]
    except Exception:  # openpyxl lets the errors of zip, XML and its own parsing through as they are
        raise _unreadable() from None
    raise BadInput(
        f"The workbook unpacks to over {MAX_UNPACKED_BYTES // 1_000_000} MB. "
        "Copy the list of people into a new workbook, or save it as CSV."
    )


def _worksheet_rows(sheet: Any) -> Rows:
    from openpyxl.cell.read_only import EMPTY_CELL

    characters, blank = 0, None
    try:
        # The size that a sheet declares is not used, because some programs write a wrong one.
        for number, row in enumerate(sheet.iter_rows(max_row=_EXCEL_ROWS, max_col=_COLUMNS_READ), 1):
            if row is blank:  # openpyxl gives one tuple for all of the rows that the file leaves out
                continue
            cells = ["" if cell is EMPTY_CELL else _text(cell) for cell in row]
            if not any(cells):
                blank = row
                continue
            del cells[max(index for index, cell in enumerate(cells) if cell) + 1 :]
            # Many cells can share one long text, so a small workbook can still hold a great deal.
            if (characters := characters + sum(map(len, cells))) > 2 * MAX_BYTES:
                break
            yield number, cells
    except Exception:
        raise _unreadable() from None
    if characters > 2 * MAX_BYTES:
        raise BadInput("The workbook holds over 2 MB of text, which is too much for a list of teams.")


def _text(cell: Any) -> str:
    """A student's number keeps the zeros that its format shows before it."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value % 1 == 0:
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value).strip()
