"""The standings as a table in a terminal or a pipe."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from referee.ratings.standings import Standing, Standings
from referee.report.layout import rows_by_pool

_HEADERS = ("#", "Bot", "Elo", "95% interval", "Games", "W-D-L", "Faults")
_NAME = _HEADERS.index("Bot")
_GAP = 2
_NARROWEST_NAME = 12
_MOST_SENTENCES = 5
# Control characters, line separators, and the marks that reorder the rest of a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def print_standings(standings: Standings, console: Console, unisolated: frozenset[str] = frozenset()) -> None:
    pools = rows_by_pool(standings)
    if not pools:
        _say(console, "No game has finished yet.")
    if len(pools) > 1:
        _say(console, f"These {len(pools)} pools never met, so their ratings cannot be compared.")
    for number, rows in enumerate(pools, 1):
        if len(pools) > 1:
            console.print(Text(f"\nPool {number}", style="bold"))
        _print_pool(rows, console, unisolated)
    if any(row.name in unisolated for row in standings.standings):
        _say(console, "* Not isolated: a bot at a URL sees each deal from every side.")
    if standings.unplayed:
        _say(console, f"No games yet: {', '.join(standings.unplayed)}.")


def _print_pool(rows: Sequence[Standing], console: Console, unisolated: frozenset[str]) -> None:
    level = {above.name: below.name for above, below in pairwise(rows) if below.name in above.level_with}
    in_sentences = len(level) <= _MOST_SENTENCES
    lines = []
    for row in rows:
        marks = " *" * (row.name in unisolated) + " ~" * (row.name in level and not in_sentences)
        lines.append(
            (
                str(row.rank),
                _printable(row.name, console) + marks,
                f"{row.elo:.0f}",
                f"{row.elo_low:.0f} to {row.elo_high:.0f}",
                str(row.games),
                f"{row.wins}-{row.draws}-{row.losses}",
                str(row.faults),
            )
        )
    console.print(_table(lines, console), crop=False)
    if in_sentences:
        for above, below in level.items():
            _say(console, f"{above} and {below} cannot yet be told apart.")
    else:
        _say(console, "~ This bot and the next cannot yet be told apart.")


def _table(lines: Sequence[Sequence[str]], console: Console) -> Table:
    """Rich would shrink columns to fit, so we size them. Only a name wraps, and never in a pipe."""
    widths = [max(map(cell_len, column)) for column in zip(_HEADERS, *lines)]
    rest = sum(widths) - widths[_NAME] + _GAP * (len(widths) - 1)
    if console.is_terminal:
        widths[_NAME] = min(widths[_NAME], max(console.width - rest, _NARROWEST_NAME))
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, _GAP - 1, 0, 0),
        width=rest + widths[_NAME],
    )
    for index, (header, width) in enumerate(zip(_HEADERS, widths)):
        table.add_column(header, justify="left" if index == _NAME else "right", width=width, overflow="fold")
    for line in lines:
        table.add_row(*map(Text, line))
    return table


def _say(console: Console, sentence: str) -> None:
    console.print(Text(_printable(sentence, console)), soft_wrap=True)


def _printable(text: str, console: Console) -> str:
    """Spells out as escapes what would steer the terminal, or what its encoding cannot hold."""
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)
