import csv
import io
import json

import pytest

from referee.report.spreadsheet import as_spreadsheet
from referee.report.standings import as_csv, as_json

FIRST = {"rank": 1, "name": "alice", "elo": 1600.0, "elo_low": 1560.0, "elo_high": 1640.0}
FIRST |= {"games": 20, "wins": 12, "draws": 1, "losses": 7, "faults": 3, "forfeits": 0, "provisional": False}


def read(data, delimiter=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=delimiter))


def test_json_holds_the_rows_pools_pairs_and_unplayed_bots(table):
    document = json.loads(as_json(table(["alice", "bob"], unplayed=["carol"])))
    assert document.pop("standings")[0] == FIRST | {
        "pool": 1,
        "level_with": [],
        "bound": None,
        "places": [1, 1],
        "chance_best": 0.5,
    }
    assert document.pop("head_to_head")[0] == {
        "bot": "alice",
        "opponent": "bob",
        "wins": 7,
        "draws": 1,
        "losses": 2,
    }
    assert document == {"pools": [["alice", "bob"]], "unplayed": ["carol"]}


def test_json_with_facts_says_which_bots_are_isolated_and_describes_the_league(table, facts):
    document = json.loads(as_json(table(["alice", "bob"]), facts(unisolated=frozenset({"bob"}))))
    assert [row["isolated"] for row in document["standings"]] == [True, False]
    league = document["league"]
    assert (league["seed"], league["seed_hash"], league["rules"]["target"]) == (None, "ab" * 32, 500)


def test_an_accented_name_is_intact_in_json_and_in_csv_marked_as_utf8_for_excel(table):
    standings = table(["Árvíztűrő", "bob"])
    assert "Árvíztűrő".encode() in as_json(standings)
    assert as_csv(standings).startswith(b"\xef\xbb\xbfrank,")
    assert read(as_csv(standings))[1][1] == "Árvíztűrő"


def test_csv_has_twelve_columns_and_a_pool_column_only_when_there_are_several(table):
    assert read(as_csv(table(["alice", "bob"])))[:2] == [list(FIRST), list(map(str, FIRST.values()))]
    assert [row[12] for row in read(as_csv(table("ab", "cd")))] == ["pool", "1", "1", "2", "2"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "  =1+1", "＝1+1"])
def test_a_name_a_header_or_a_cell_never_becomes_a_formula(table, text):
    header, row = read(as_spreadsheet([text], [[text]]))
    assert read(as_csv(table([text])))[1][1] == header[0] == row[0] == "'" + text


@pytest.mark.parametrize("text", ["a;=1+1;", "a\n=1+1", "\r=1+1", 'a;"=1+1'])
def test_no_formula_appears_where_excel_splits_at_semicolons(table, text):
    cells = [cell for row in read(as_csv(table([text, "bob"])), ";") for cell in row]
    assert not [cell for cell in cells if cell.startswith("=")]


def test_negative_numbers_stay_numbers(table):
    assert read(as_spreadsheet("abc", [[-12.5, -3, "-4.5"]]))[1] == ["-12.5", "-3", "-4.5"]
