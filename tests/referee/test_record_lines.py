import json
import os
from codecs import BOM_UTF8

import msgspec
import pytest

from referee.errors import BadInput
from referee.game.records import Record
from referee.record_lines import MAX_LINE_BYTES, TornLine, map_records, read_record_lines
from tests.referee.game.playouts import KEPT_RECORDS

LINES = KEPT_RECORDS.read_bytes().splitlines()
RECORDS = [msgspec.json.decode(line, type=Record) for line in LINES]
ACCENTED = next(line for line in LINES if "é".encode() in line)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "games.jsonl").write_bytes(content)
        return read_record_lines(path, Record)

    return read


@pytest.mark.parametrize("bom", [b"", BOM_UTF8])
@pytest.mark.parametrize("line_break", [b"\n", b"\r\n", b"\r"])
def test_each_record_comes_with_its_line_number_and_its_bytes(read, bom, line_break):
    content = bom + line_break.join([LINES[0], b"", b" \t", bom + ACCENTED, LINES[1]])
    lines = list(read(content))
    assert [line.record for line in lines] == [RECORDS[0], RECORDS[LINES.index(ACCENTED)], RECORDS[1]]
    assert [(line.number, line.ended, content[line.start : line.end]) for line in lines] == [
        (1, True, LINES[0] + line_break),
        (4, True, ACCENTED + line_break),
        (5, False, LINES[1]),
    ]


def test_unknown_fields_are_passed_over(read):
    [line] = read(json.dumps(json.loads(LINES[0]) | {"added_later": 1}).encode())
    assert line.record == RECORDS[0]


@pytest.mark.parametrize(
    "tail",
    [LINES[1][:200], ACCENTED[: ACCENTED.index("é".encode()) + 1], bytes(99)],
    ids=["cut short", "cut inside a letter", "zeros"],
)
def test_a_torn_last_line_is_reported_after_the_whole_records(read, tail):
    lines = read(LINES[0] + b"\n" + tail)
    assert next(lines).record == RECORDS[0]
    with pytest.raises(TornLine, match="Line 2 of"):
        next(lines)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINES[0][:200] + b"\n", "is not a game record"),
        (b"{}", "is not a game record"),
        (b"some notes", "is not a game record"),
        (LINES[0].replace(b'"format":1', b'"format":2'), "is not a game record"),
        (b'{"x":' + b"[" * 100_000 + b"\n", "is not a game record"),
        (ACCENTED.decode().encode("cp1252") + b"\n", "is not UTF-8 text"),
        (LINES[0].decode().encode("utf-16"), "is not UTF-8 text"),
        (b"{" * MAX_LINE_BYTES, "is over 16 MB"),
    ],
    ids=["cut short", "empty", "text", "a later format", "deep", "Windows-1252", "UTF-16", "huge"],
)
def test_a_damaged_line_is_named_and_is_not_taken_for_a_torn_one(read, line, cause):
    with pytest.raises(BadInput, match=rf"Line 2 of .*games\.jsonl {cause}") as refusal:
        list(read(LINES[0] + b"\n" + line))
    assert refusal.type is BadInput


@pytest.mark.slow
def test_records_that_are_shared_among_processes_come_back_in_order_up_to_the_first_bad_line(tmp_path):
    path = tmp_path / "large.jsonl"
    path.write_text("".join(f'[{number}, "{"x" * 1000}"]\r\n' for number in range(3000)) + "oops\n[0]\n")
    found = []
    with pytest.raises(BadInput, match="Line 3001 of"):
        found.extend(map_records(path, list, lambda record: (record[0], os.getpid()), workers=2))
    assert [number for number, _ in found] == list(range(3000))
    assert os.getpid() not in {process for _, process in found}
