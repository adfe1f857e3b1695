"""Records are kept for good. If a test of format-1.jsonl fails, mend the code and leave the file alone."""

import hashlib
import json

import msgspec
import pytest

from protocol.validation import problem
from referee.game.records import Record, Summary
from referee.game.replay import Replay
from tests.records import verdicts
from tests.referee.game.playouts import KEPT_RECORDS, SEED, showcase

LINES = KEPT_RECORDS.read_text(encoding="utf-8").splitlines()
RECORDS = [msgspec.json.decode(line, type=Record) for line in LINES]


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
        for made in replay.decisions():
            digest.update(replay.views.request(made.turn))
    assert digest.hexdigest() == "c61b56ea7620795e87479658f8df29acae9081a591382dd4abdc102438c85042"


@pytest.mark.parametrize("record", RECORDS)
def test_the_replay_yields_every_card_and_every_fault(record):
    moves = list(Replay(record).moves())
    assert [made.move for made in moves if made.turn[1] == "play"] == [
        c for h in record.hands for c in h.plays
    ]
    assert [made.fault for made in moves if made.fault] == record.faults
    for made in Replay(record).moves():
        assert made.by in ("referee", "force" if len(made.turn[2]) == 1 else "bot")


def summary(seats, places, **more):
    line = json.dumps({"set": "s", "seats": seats.split(), "result": {"places": places}, **more})
    return msgspec.json.decode(line, type=Summary)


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
    with pytest.raises(msgspec.ValidationError, match=cause):
        summary(seats, places, **more)
