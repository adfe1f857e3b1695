"""A league's standings, games and statistics."""

import msgspec
from flask import Response
from msgspec import Raw, Struct, structs

from referee.game.records import Record
from referee.game.statistics import Statistics
from referee.ratings.standings import Standing, Standings
from referee.report.standings import Facts, as_json
from referee.service.bots import faults
from referee.service.leagues.views import get_league
from referee.service.paging import Page, Paging
from referee.service.results import marks, queries
from referee.web.api.routes import JSON, download, route
from referee.web.auth import actor, site

CSV = "text/csv"
JSON_LINES = "application/x-ndjson"


class StandingsRow(Standing, kw_only=True):
    isolated: bool
    team: str | None
    sample: bool


class StandingsFile(Standings):
    """The same as the `standings.json` of `pikk league`."""

    standings: list[StandingsRow]  # type: ignore[assignment]
    league: Facts


class RatingsAfter(Struct):
    round: int
    elo: dict[str, float]


class RatingsHistory(Struct):
    history: list[RatingsAfter]


class StatisticsView(Statistics, kw_only=True, omit_defaults=False):
    """A bot's counts in one league. The median and the 99th percentile are upper bounds."""

    mean_reply_ms: float | None
    median_reply_ms: float | None
    p99_reply_ms: float | None


@route("GET", "/leagues/{league}/standings", "reader", reply=StandingsFile)
def get_standings(league: int) -> Response:
    """The standings. Those of a running league may be a second old."""
    facts = queries.facts_of(get_league(site(), actor(), league))
    ranking = queries.get_ranking(site(), actor(), league)
    # The progress moves on while a ranking stands, so only the rest is kept.
    table = ranking.once("json", lambda: _parts(ranking.standings, facts))
    document = table | {"league": _parts(Standings([], [], [], []), facts)["league"]}
    return Response([msgspec.json.encode(document), b"\n"], mimetype=JSON)


@route("GET", "/leagues/{league}/standings.csv", "reader", media=CSV)
def get_standings_csv(league: int) -> Response:
    """The standings for a spreadsheet. They are the same for every reader, and hold no personal data."""
    content = marks.standings_csv(site(), actor(), league)
    return download(Response(content, mimetype=CSV), f"league-{league}-standings.csv")


@route("GET", "/leagues/{league}/games.jsonl", "reader", media=JSON_LINES)
def export_games(league: int) -> Response:
    """The record of every game of the finished sets, one on each line, streamed."""
    lines = queries.export_games(site(), actor(), league)
    return download(Response(lines, mimetype=JSON_LINES), f"league-{league}-games.jsonl")


@route("GET", "/leagues/{league}/history", "reader")
def get_history(league: int) -> RatingsHistory:
    """The ratings round by round. A long league gives evenly spaced rounds."""
    return RatingsHistory([RatingsAfter(*point) for point in queries.get_history(site(), actor(), league)])


@route("GET", "/leagues/{league}/sets", "reader")
def list_sets(league: int, paging: Paging, bot: str | None = None) -> Page[queries.SetView]:
    """The finished sets, or those of one bot, with each game's result."""
    return queries.list_sets(site(), actor(), league, paging, bot)


@route("GET", "/leagues/{league}/games/{game}", "reader")
def get_game(league: int, game: str) -> Record:
    """One game's record."""
    return queries.get_game(site(), actor(), league, game)[0]


@route("GET", "/leagues/{league}/bots/{name}/statistics", "reader")
def get_statistics(league: int, name: str) -> StatisticsView:
    """A bot's contracts, nils, bags, faults and reply times in a league."""
    counts = queries.get_statistics(site(), actor(), league, name)
    return StatisticsView(
        **structs.asdict(counts),
        mean_reply_ms=counts.mean_ms,
        median_reply_ms=counts.median_ms,
        p99_reply_ms=counts.p99_ms,
    )


@route("GET", "/leagues/{league}/bots/{name}/faults", "reader")
def list_faults(league: int, name: str, paging: Paging) -> Page[faults.ExplainedFault]:
    """A bot's faults in a league. Its own team also gets what the bot printed, and the request."""
    return faults.list_faults(site(), actor(), league, name, paging)


def _parts(standings: Standings, facts: Facts) -> dict[str, Raw]:
    return msgspec.json.decode(as_json(standings, facts), type=dict[str, Raw])
