"""Practice ladders, their standings and their runs."""

from typing import Any

import msgspec
from flask import Response
from msgspec import Struct

from referee.ratings.standings import Standings
from referee.report.standings import Facts, as_json
from referee.service.ladders import organising, views
from referee.service.ladders.organising import LadderDraft
from referee.service.ladders.pooling import LadderRanking
from referee.service.ladders.views import LadderView, VersionRating
from referee.service.leagues.views import LeagueBrief, list_leagues
from referee.service.paging import Page, Paging
from referee.web.api.routes import JSON, route
from referee.web.auth import actor, site
from referee.web.results.api import StandingsRow


class LadderRow(StandingsRow, kw_only=True):
    version: int


class LadderStandings(Standings):
    standings: list[LadderRow]  # type: ignore[assignment]
    games: int
    """The games that count, which are those between the present versions."""


class VersionHistory(Struct):
    history: list[VersionRating]


@route("POST", "/ladders", "organiser", 201)
def create_ladder(body: LadderDraft) -> LadderView:
    """Make a ladder, which places each new version among the others as soon as it is ready."""
    return organising.create_ladder(site(), actor(), body)


@route("GET", "/ladders", "reader")
def list_ladders(paging: Paging) -> Page[LadderView]:
    """The ladders."""
    return views.list_ladders(site(), actor(), paging)


@route("GET", "/ladders/{ladder}", "reader")
def get_ladder(ladder: int) -> LadderView:
    """A ladder. `latest` is the league of its newest run that has games."""
    return views.get_ladder(site(), actor(), ladder)


@route("GET", "/ladders/{ladder}/standings", "reader", reply=LadderStandings)
def get_ladder_standings(ladder: int) -> Response:
    """The ladder's present standings, from the games between its present versions in all its runs."""
    pooled, facts = views.get_standings(site(), actor(), ladder)
    return Response(pooled.ranking.once("json", lambda: _as_json(pooled, facts)), mimetype=JSON)


@route("GET", "/ladders/{ladder}/bots/{name}/history", "reader")
def get_ladder_history(ladder: int, name: str) -> VersionHistory:
    """A bot's rating from version to version, oldest first."""
    return VersionHistory(views.get_history(site(), actor(), ladder, name))


@route("DELETE", "/ladders/{ladder}", "organiser", 204)
def delete_ladder(ladder: int) -> None:
    """Stop a ladder, and delete it with all its runs and games."""
    organising.delete_ladder(site(), actor(), ladder)


@route("POST", "/ladders/{ladder}/stop", "organiser")
def stop_ladder(ladder: int) -> LadderView:
    """Stop a ladder after the runs that are under way."""
    return organising.set_running(site(), actor(), ladder, False)


@route("POST", "/ladders/{ladder}/run", "organiser")
def run_ladder(ladder: int) -> LadderView:
    """Start a ladder again, and retry the bots that could not play. With nothing new, it plays nothing."""
    return organising.set_running(site(), actor(), ladder, True)


@route("GET", "/ladders/{ladder}/runs", "reader")
def list_runs(ladder: int, paging: Paging) -> Page[LeagueBrief]:
    """A ladder's runs, each of which is a league."""
    return list_leagues(site(), actor(), paging, views.get_ladder(site(), actor(), ladder).id)


def _as_json(pooled: LadderRanking, facts: Facts) -> bytes:
    document: dict[str, Any] = msgspec.json.decode(as_json(pooled.ranking.standings, facts))
    versions = {member.name: member.version for member in pooled.members.values()}
    for row in document["standings"]:
        row["version"] = versions[row["name"]]
    del document["league"]
    return msgspec.json.encode(document | {"games": pooled.ranking.games}) + b"\n"
