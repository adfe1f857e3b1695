import csv
import io
import json

import msgspec
import pytest

from referee.report.decisions import as_csv, rows_of
from tests.referee.game.playouts import KEPT_RECORDS, showcase
from tests.running import pikk, refusal, start_pikk

GAMES = showcase()


@pytest.mark.parametrize(("requests", "record"), GAMES)
def test_each_call_is_a_row_with_the_exact_request_the_move_and_the_outcome(requests, record):
    rows = list(rows_of(record))
    assert [bytes(row.request) for row in rows] == requests
    assert [(row.seat, row.hand, row.move_number, row.fault) for row in rows if row.fault] == [
        (fault.seat, fault.hand_number, fault.move, fault.kind) for fault in record.faults
    ]
    totals = [[0, 0, 0], *(hand.scores for hand in record.hands)]
    for row in rows:
        side, hand = row.seat % record.rules.sides, record.hands[row.hand - 1]
        assert row.hand_points == (hand.scores and hand.scores[side] - totals[row.hand - 1][side])
        assert row.place == record.result.places[side]
        assert row.question != "bid" or row.move == hand.bids[row.seat]


@pytest.mark.parametrize(("requests", "record"), GAMES[1:4])
def test_csv_has_flat_columns_at_every_table_and_no_formula(requests, record):
    record = msgspec.structs.replace(record, origin=None, seats=[f"={name}" for name in record.seats])
    rows = list(csv.DictReader(io.StringIO(b"".join(as_csv(rows_of(record))).decode())))
    for row, sent in zip(rows, map(json.loads, requests), strict=True):
        assert row["bot"].startswith("'=")
        assert row["cards"].split() == sent["cards"] and row["move"] in row["legal"].split()
        assert (int(row["scores_1"]), int(row["tricks_won_1"])) == (sent["scores"][1], sent["tricks_won"][1])
        assert (int(row["rule_players"]), row["rule_floor"]) == (record.rules.players, "")


def test_one_bot_can_be_picked_and_an_unknown_one_costs_no_earlier_export(tmp_path):
    out = tmp_path / "rows.jsonl"
    assert pikk("export", KEPT_RECORDS, "--bot", "cécile", "--out", out).returncode == 0
    assert "choose from alice, bob" in refusal(pikk("export", KEPT_RECORDS, "--bot", "zed", "--out", out))
    assert {json.loads(line)["bot"] for line in out.read_bytes().splitlines()} == {"cécile"}


def test_the_input_is_never_overwritten_even_under_another_name(tmp_path):
    file, link = tmp_path / "games.jsonl", tmp_path / "link"
    file.write_bytes(KEPT_RECORDS.read_bytes())
    link.hardlink_to(file)
    assert "would overwrite" in refusal(pikk("export", file, "--out", link))
    assert file.read_bytes() == KEPT_RECORDS.read_bytes()


def test_a_closed_pipe_is_no_error():
    with start_pikk("export", KEPT_RECORDS) as process:
        assert json.loads(process.stdout.readline())["question"] == "bid"
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == ("", 0)
