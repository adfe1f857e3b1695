"""Records are kept for good. If a test of format-1.jsonl fails, mend the code and leave the file alone."""

import hashlib
import json

import msgspec
import pytest

from protocol.validation import problem
from referee.errors import BadInput
from referee.game.records import Record, Summary, read_lines
from referee.game.replay import Replay
from referee.game.verify import verdicts
from tests.referee.game.playouts import KEPT_RECORDS, SEED, showcase

LINES = KEPT_RECORDS.read_text(encoding="utf-8").splitlines()
RECORDS = list(read_lines(LINES, Record, KEPT_RECORDS.name))


def test_format_1_records_still_verify_and_fit_the_schema():
    assert [wrong for _, wrong in verdicts(RECORDS, [SEED]) if wrong] == []
    assert [problem("record", json.loads(line)) for line in LINES] == [None] * len(LINES)


def test_the_kept_records_cover_the_whole_format():
    assert {record.rules.players for record in RECORDS} == {2, 3, 4}
    assert {record.result.reason for record in RECORDS} == {"target", "floor", "max_hands", "forfeit"}
    assert any(any(hand.blind or ()) for record in RECORDS for hand in record.hands)
    assert any(hand.scores is None for record in RECORDS for hand in record.hands)
    assert any(record.absent for record in RECORDS)


def test_the_same_seed_and_moves_still_write_the_same_bytes():
    assert [msgspec.json.encode(record).decode() for _, record in showcase()] == LINES


def test_the_kept_records_still_give_the_requests_that_were_sent():
    digest = hashlib.sha256()
    for replay in map(Replay, RECORDS):
        for turn, _ in replay.decisions():
            digest.update(replay.views.request(turn))
    assert digest.hexdigest() == "c61b56ea7620795e87479658f8df29acae9081a591382dd4abdc102438c85042"


def test_blank_lines_and_unknown_fields_are_passed_over():
    line = json.dumps(json.loads(LINES[0]) | {"added_later": 1})
    assert list(read_lines(["", "\r\n", line], Record, "games.jsonl")) == RECORDS[:1]


@pytest.mark.parametrize(
    "line",
    [LINES[0][:200], "[]", "{}", LINES[0].replace('"format":1', '"format":2'), '{"x":' + "[" * 100_000],
    ids=["cut short", "a list", "empty", "a later format", "deep"],
)
def test_a_damaged_line_is_named(line):
    with pytest.raises(BadInput, match=r"Line 2 of games\.jsonl is not a game record"):
        list(read_lines([LINES[0], line], Record, "games.jsonl"))


def summary(seats, places, **more):
    line = json.dumps({"set": "s", "seats": seats.split(), "result": {"places": places}, **more})
    return next(read_lines([line], Summary, "games.jsonl"))


def test_standings_need_only_the_set_the_seats_and_the_places():
    assert summary("a b a b", [2, 1]).result.places == (2, 1)


@pytest.mark.parametrize(
    ("seats", "places", "more", "cause"),
    [
        ("a b b a", [1, 2], {}, "2 sides"),
        ("a b c", [1, 2], {}, "2 sides"),
        ("a b", [1, 2, 3], {}, "3 sides"),
        ("a a", [1, 2], {}, "two of its sides"),
        ("a b", [0, 1], {}, ">= 1"),
        ("a b", [1, 2], {"faults": [{"seat": 2}]}, "not at the table"),
    ],
)
def test_a_summary_that_cannot_be_rated_is_refused(seats, places, more, cause):
    with pytest.raises(BadInput, match=cause):
        summary(seats, places, **more)
