import io
from itertools import pairwise

import pytest
from rich.cells import cell_len
from rich.console import Console

from referee.report.terminal import print_standings

BIG = {"games": 200_000, "wins": 123_456, "draws": 1_000, "losses": 75_544, "faults": 98_765}


def printed(standings, unisolated=frozenset(), *, terminal=False, width=80, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    console = Console(file=file, width=width, height=25, force_terminal=terminal, color_system=None)
    print_standings(standings, console, unisolated)
    file.seek(0)
    return file.read()


def test_in_a_pipe_a_bot_is_one_whole_line_however_long_its_name(table):
    name = "a very long name " * 6 + "ends"
    lines = [" ".join(line.split()) for line in printed(table([name, "bob"], **BIG)).splitlines()]
    assert f"1 {name} 1600 1560 to 1640 200000 123456-1000-75544 98765" in lines


@pytest.mark.parametrize("letter", ["z", "黒"])
def test_at_80_columns_a_long_name_wraps_and_nothing_is_lost(table, letter):
    text = printed(table([letter * 64, "bob"], **BIG), terminal=True)
    assert max(map(cell_len, text.splitlines())) == 80
    assert text.count(letter) == 64


@pytest.mark.parametrize("width", [30, 80])
def test_numbers_are_never_cut_or_wrapped(table, width):
    text = " ".join(printed(table(["z" * 64, "bob"], **BIG), terminal=True, width=width).split())
    assert "1600 1560 to 1640 200000 123456-1000-75544 98765" in text


def test_names_are_neither_markup_nor_control_codes(table):
    names = ["[red]x[/b] :smile:", "\x1b[2J\x9b\r\n\u202e"]
    text = printed(table(names, level=[tuple(names)], unplayed=names))
    assert text.count(names[0]) == text.count(r"\x1b[2J\x9b\r\n\u202e") == 3


def test_a_name_that_the_output_cannot_encode_is_spelled_out(table):
    assert r"Árvízt\u0171r\u0151" in printed(table(["Árvíztűrő", "bob"]), encoding="cp1252")


def test_only_neighbours_that_cannot_be_told_apart_are_named(table):
    text = printed(table("abc", level=[("b", "c")]))
    assert [line for line in text.splitlines() if "apart" in line] == ["b and c cannot yet be told apart."]


def test_many_level_neighbours_are_marked_in_the_table_instead(table):
    text = printed(table("abcdefgh", level=list(pairwise("abcdefg"))))
    assert [line.split()[1] for line in text.splitlines() if " ~ " in line] == list("abcdef")
    assert text.count("told apart") == 1


def test_pools_that_never_met_are_printed_apart(table):
    text = printed(table(["alice", "bob"], ["carol", "dave"]))
    assert text.index("never met") < text.index("bob") < text.index("Pool 2") < text.index("carol")
    assert "never met" not in printed(table("ab"))


def test_a_bot_at_a_url_is_marked(table):
    text = printed(table(["alice", "bob"]), frozenset({"bob"}))
    assert "bob *" in text and "alice *" not in text and "* Not isolated" in text


def test_a_league_with_no_games_says_so(table):
    assert printed(table(unplayed="ab")) == "No game has finished yet.\nNo games yet: a, b.\n"
