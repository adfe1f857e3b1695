"""A league as static pages in a zip. They share their assets, and need no server and no network."""

import io
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from markupsafe import Markup
from msgspec.structs import replace

from protocol.messages import FaultKind
from referee.game.records import Record
from referee.game.statistics import Statistics
from referee.ratings.standings import Standings
from referee.report.final import FirstGames, ceremony, has_final, replays_of
from referee.report.pages import asset, render
from referee.report.standings import Facts, as_csv

SETS_PER_PAGE = 100

File = tuple[str, str | bytes]

_STYLES = ("pikk.css", "charts.css", "replay.css", "final.css")
_SCRIPTS = ("spoilers.js", "cards.js", "table.js", "replay.js", "final.js")
# A record from an older version of Pikk may quote a bot's reply in a fault, so no fault's own text is used.
_FAULTS: dict[FaultKind, str] = {
    "timeout": "the reply came too late",
    "unreachable": "the bot could not be reached",
    "http_error": "the reply was an error",
    "malformed": "the reply could not be read",
    "illegal": "the move was against the rules",
}


@dataclass
class _List:
    """The pages that list all games, or one bot's. Only the page that is being filled is kept."""

    stem: str
    bot: str | None = None
    statistics: Statistics | None = None
    number: int = 1
    rows: list[Markup] = field(default_factory=list)

    def add(self, row: Markup, facts: Facts) -> Iterator[File]:
        if len(self.rows) == SETS_PER_PAGE:
            yield self.page(facts, more=True)
            self.number, self.rows = self.number + 1, []
        self.rows.append(row)

    def page(self, facts: Facts, more: bool = False) -> File:
        page = render("archive/games.html", facts=facts, list=self, more=more)
        return f"lists/{self.stem}-{self.number}.html", page


def archive_files(
    standings: Standings,
    facts: Facts,
    statistics: Mapping[str, Statistics],
    sets: Iterable[Sequence[Record]],
    first_games: FirstGames | None,
) -> Iterator[File]:
    """Each file's path and content. Teams are left out, because a team's name is often a person's.

    `first_games` is None for a league that is not finished, which has no final.
    """
    facts = replace(facts, teams=None)
    # A bot's name may hold anything, so its files go by a number.
    names = sorted([*(row.name for row in standings.standings), *standings.unplayed])
    lists = {name: _List(f"bot{n}", name, statistics.get(name)) for n, name in enumerate(names, 1)}
    everything = _List("games")

    def link(name: str, root: str = "") -> str | None:
        return f"{root}lists/{lists[name].stem}-1.html" if name in lists else None

    final = first_games is not None and has_final(standings)
    values = {"standings": standings, "facts": facts, "statistics": statistics, "link": link, "final": final}
    yield "index.html", render("archive/index.html", **values)
    yield "standings.csv", as_csv(standings)
    if final:
        replays = replays_of(facts, first_games or {}, "games/{}.html?spoilers=hide".format)
        values = {"facts": facts, "ceremony": ceremony(standings, facts), "replays": replays}
        yield "final.html", render("archive/final.html", **values)
    for name in (*_STYLES, *_SCRIPTS):
        yield f"assets/{name}", asset(name)

    for games in sets:
        for game in games:
            public = replace(game, faults=[replace(f, detail=_FAULTS[f.kind]) for f in game.faults])
            values = {"facts": facts, "record": public, "games": games, "link": partial(link, root="../")}
            yield f"games/{game.id}.html", render("archive/replay.html", **values)
        row = Markup(render("archive/set.html", games=games))
        for list_ in everything, *(lists[name] for name in sorted({*games[0].seats}) if name in lists):
            yield from list_.add(row, facts)
    for list_ in everything, *lists.values():
        yield list_.page(facts)


class Pipe(io.RawIOBase):
    """Holds what zipfile has written, until it is sent."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def take(self) -> bytes:
        taken, self._held = bytes(self._held), bytearray()
        return taken


def zipped(files: Iterable[File]) -> Iterator[bytes]:
    """A zip, one file at a time."""
    pipe, now = Pipe(), time.localtime()[:6]
    with zipfile.ZipFile(pipe, "w") as archive:
        for path, content in files:
            entry = zipfile.ZipInfo(path, now)
            entry.external_attr = 0o100644 << 16  # a web server runs as another user, and must read it
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
            yield pipe.take()
    yield pipe.take()
