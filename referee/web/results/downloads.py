"""A league's files for a browser, which signs in with a cookie that the API does not take."""

from collections.abc import Iterator

from flask import Response

from referee.report.standings import as_json
from referee.service.leagues.views import get_league
from referee.service.results import marks
from referee.service.results.queries import export_games, facts_of, get_ranking
from referee.web.api.routes import download
from referee.web.auth import actor, site
from referee.web.pages.routing import blueprint


@blueprint.get("/leagues/<int:league_id>/standings.csv")
def standings_csv(league_id: int) -> Response:
    return _file(marks.standings_csv(site(), actor(), league_id), league_id, "standings.csv", "text/csv")


@blueprint.get("/leagues/<int:league_id>/standings.json")
def standings_json(league_id: int) -> Response:
    standings = get_ranking(site(), actor(), league_id).standings
    facts = facts_of(get_league(site(), actor(), league_id))
    return _file(as_json(standings, facts), league_id, "standings.json", "application/json")


@blueprint.get("/leagues/<int:league_id>/games.jsonl")
def games_jsonl(league_id: int) -> Response:
    return _file(export_games(site(), actor(), league_id), league_id, "games.jsonl", "application/x-ndjson")


def _file(body: bytes | Iterator[bytes], league_id: int, name: str, kind: str) -> Response:
    return download(Response(body, mimetype=kind), f"league-{league_id}-{name}")
