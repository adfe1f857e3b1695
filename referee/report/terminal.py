"""The standings as a table in a terminal or a pipe."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from referee.league.formats.knockout import Bracket, Tie, champion
from referee.ratings.standings import Standing, Standings
from referee.report.layout import rows_by_pool, wording_of

_HEADERS = ("#", "Bot", "Elo (95% interval)", "Places", "Best", "W-D-L", "Faults")
_NAME = _HEADERS.index("Bot")
_GAP = 2
_NARROWEST_NAME = 10
# Control characters, line separators, and the marks that reorder the rest of a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def print_standings(
    standings: Standings,
    console: Console,
    unisolated: frozenset[str] = frozenset(),
    bracket: Bracket | None = None,
) -> None:
    for number, ties in enumerate(bracket or (), 1):
        for tie in ties:
            say(console, f"Round {number}: {_result_of(tie)}.")
    pools = rows_by_pool(standings)
    if not pools:
        say(console, "No game has finished yet.")
    if len(pools) > 1:
        say(console, f"These {len(pools)} pools never met, so their ratings cannot be compared.")
    for number, rows in enumerate(pools, 1):
        if len(pools) > 1:
            console.print(Text(f"\nPool {number}", style="bold"))
        lines = [_cells(row, _printable(row.name, console) + " *" * (row.name in unisolated)) for row in rows]
        console.print(_table(lines, console), crop=False)
    for note in _notes(standings, unisolated):
        say(console, note)
    if verdict := f"{champion(bracket)} wins the knockout." if bracket else _verdict(standings):
        say(console, verdict)


def _result_of(tie: Tie) -> str:
    winner, *losers = sorted(filter(None, tie.sides), key=lambda side: side.name != tie.winner)
    if not losers:
        return f"{winner.name} has a bye"
    how = {"extra sets": " after extra sets", "seed": " as the better seed"}.get(tie.decided_by or "", "")
    return f"{winner.name} beats {losers[0].name}{how}, {winner.wins}-{losers[0].wins}"


def _cells(row: Standing, name: str) -> tuple[str, ...]:
    words, record = wording_of(row), f"{row.wins}-{row.draws}-{row.losses}"
    rating = f"{words.rating} ({words.interval})" if words.interval else words.rating
    return str(row.rank), name, rating, words.places, words.chance_best, record, str(row.faults)


def _notes(standings: Standings, unisolated: frozenset[str]) -> Iterator[str]:
    rows = standings.standings
    if rows:
        yield "Places: where it may plausibly belong. Best: its chance of being the strongest."
    if any(row.provisional for row in rows):
        yield "A provisional bot has too few games for a place."
    if absent := [f"{row.name} {row.forfeits:,}" for row in rows if row.forfeits]:
        yield f"Forfeits (games lost by absence): {', '.join(absent)}. They move no other bot's rating."
    if any(row.name in unisolated for row in rows):
        yield "* Not isolated: a bot at a URL sees each deal from every side."
    if standings.unplayed:
        yield f"No games yet: {', '.join(standings.unplayed)}."


def _verdict(standings: Standings) -> str | None:
    if len(standings.pools) != 1 or standings.standings[0].provisional:
        return None
    first, rivals = standings.standings[0].name, standings.rivals_of_first
    others = rivals[0] if len(rivals) == 1 else f"{len(rivals)} other bots"
    return (
        f"{first} and {others} cannot yet be told apart at the top."
        if rivals
        else f"{first} is clearly ahead."
    )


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


def say(console: Console, sentence: str) -> None:
    console.print(Text(_printable(sentence, console)), soft_wrap=True)


def _printable(text: str, console: Console) -> str:
    """Spells out as escapes what would steer the terminal, or what its encoding cannot hold."""
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)
