import pytest

import pikk
from tests.pikk.positions import finished, positions
from tests.referee.game.playouts import KEPT_RECORDS


def test_records_are_written_as_they_were_read_and_never_over_a_file(tmp_path):
    records = list(pikk.read_records(KEPT_RECORDS))
    pikk.write_records(tmp_path / "games.jsonl", records)
    with pytest.raises(pikk.BadInput, match="exists already"):
        pikk.write_records(tmp_path / "games.jsonl", [])
    assert list(pikk.read_records(tmp_path)) == records
    assert len(records) == 8


def test_choices_give_the_decisions_of_one_bot():
    seen = [(game, game.decision()) for game in positions(3)]
    choices = pikk.choices(seen[0][0].record(["a", "b", "c"]), bot="b")
    assert [choice.decision for choice in choices] == [decision for _, decision in seen if decision.seat == 1]


def test_a_wrong_record_gives_no_choices():
    record = finished(pikk.Game(max_hands=1)).record()
    record.result.scores[0] += 1
    with pytest.raises(pikk.BadInput, match="is wrong"):
        next(pikk.choices(record))
