"""The standings as files: JSON for scripts, CSV for spreadsheets, and a page that works offline."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from protocol.rules import Rules
from referee.game.statistics import Statistics
from referee.league.formats.knockout import Bracket
from referee.league.settings import FormatName
from referee.ratings.anchor import Anchor
from referee.ratings.standings import Standings
from referee.report.pages import render
from referee.report.spreadsheet import as_spreadsheet

COLUMNS = (
    "rank",
    "name",
    "elo",
    "elo_low",
    "elo_high",
    "games",
    "wins",
    "draws",
    "losses",
    "faults",
    "forfeits",
    "provisional",
)


class SeedView(Struct):
    first_round: int
    hash: str
    typed: bool
    seed: str | None
    """None until the league is over and revealed."""


class Facts(Struct, frozen=True):
    """What the standings say about the league that they come from."""

    title: str
    rules: Rules
    deadline_ms: int
    games_done: int
    games_total: int
    seed_hash: str
    seed: str | None
    """None until it is revealed."""
    seed_typed: bool
    """The organiser chose the seed, so it may have been known or guessed."""
    unisolated: frozenset[str]
    """Bots at a URL: one server holds all their seats and sees every deal from each side."""
    teams: Mapping[str, str] | None = None
    """On a site, the team of each bot that has one."""
    samples: frozenset[str] = frozenset()
    format: FormatName = "round-robin"
    top: int | None = None
    """The places that an adaptive league was to settle, if not all."""
    games_budget: int | None = None
    anchor: Anchor | None = None
    bracket: Bracket | None = None
    seeds: Sequence[SeedView] = ()
    """If it had more than one. `seed` is the last."""


def as_json(standings: Standings, facts: Facts | None = None) -> bytes:
    document: dict[str, Any] = msgspec.structs.asdict(standings)
    if facts is not None:
        document["standings"] = [
            msgspec.structs.asdict(row)
            | {"isolated": row.name not in facts.unisolated}
            | (
                {}
                if facts.teams is None
                else {"team": facts.teams.get(row.name), "sample": row.name in facts.samples}
            )
            for row in standings.standings
        ]
        # A set has no order, and the same league must give the same bytes.
        document["league"] = msgspec.structs.asdict(facts) | {"unisolated": sorted(facts.unisolated)}
        del document["league"]["teams"], document["league"]["samples"]
    return msgspec.json.encode(document) + b"\n"


def as_csv(standings: Standings) -> bytes:
    columns = [*COLUMNS, "pool"] if len(standings.pools) > 1 else [*COLUMNS]
    return as_spreadsheet(
        columns, ([getattr(row, column) for column in columns] for row in standings.standings)
    )


def as_html(
    standings: Standings, facts: Facts | None, statistics: Mapping[str, Statistics] | None = None
) -> str:
    """Without `facts`, the games are from files, and not of one league."""
    return render("standings_file.html", standings=standings, facts=facts, statistics=statistics)
