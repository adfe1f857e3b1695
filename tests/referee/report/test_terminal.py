import io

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
    assert f"1 {name} 1600 (1560 to 1640) 1 50% 123456-1000-75544 98765" in lines


@pytest.mark.parametrize("letter", ["z", "黒"])
def test_at_80_columns_a_long_name_wraps_and_nothing_is_lost(table, letter):
    text = printed(table([letter * 64, "bob"], **BIG), terminal=True)
    table_text = text.partition(letter * 64)[0]
    assert max(map(cell_len, table_text.splitlines())) == 80
    assert table_text.count(letter) == 64


@pytest.mark.parametrize("width", [30, 80])
def test_numbers_are_never_cut_or_wrapped(table, width):
    text = " ".join(printed(table(["z" * 64, "bob"], **BIG), terminal=True, width=width).split())
    assert "1600 (1560 to 1640) 1 50% 123456-1000-75544 98765" in text


def test_names_are_neither_markup_nor_control_codes(table):
    names = ["[red]x[/b] :smile:", "\x1b[2J\x9b\r\n\u202e"]
    text = printed(table(names, level=[tuple(names)], unplayed=names))
    assert text.count(names[0]) == text.count(r"\x1b[2J\x9b\r\n\u202e") == 3


def test_a_name_that_the_output_cannot_encode_is_spelled_out(table):
    assert r"Árvízt\u0171r\u0151" in printed(table(["Árvíztűrő", "bob"]), encoding="cp1252")


def test_the_verdict_names_the_leader_or_its_rivals(table):
    assert "a is clearly ahead." in printed(table("abc", level=[("b", "c")]))
    assert "a and b cannot yet be told apart at the top." in printed(table("abc", level=[("a", "b")]))


def test_a_bot_that_never_won_shows_only_an_upper_bound(table):
    text = printed(table("a", bound="upper"))
    assert "under 1640" in text and "1600" not in text and "1560" not in text


def test_forfeits_and_provisional_bots_are_shown(table):
    text = printed(table("ab", forfeits=12, provisional=True, places=None))
    assert "absence): a 12, b 12." in text and "1640) provisional" in " ".join(text.split())


def test_pools_that_never_met_are_printed_apart(table):
    text = printed(table(["alice", "bob"], ["carol", "dave"]))
    assert text.index("never met") < text.index("bob") < text.index("Pool 2") < text.index("carol")
    assert "never met" not in printed(table("ab"))


def test_a_bot_at_a_url_is_marked(table):
    text = printed(table(["alice", "bob"]), frozenset({"bob"}))
    assert "bob *" in text and "alice *" not in text and "* Not isolated" in text


def test_a_league_with_no_games_says_so(table):
    assert printed(table(unplayed="ab")) == "No game has finished yet.\nNo games yet: a, b.\n"
