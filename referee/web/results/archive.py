"""A league's archive, for the API and for a browser, whose cookie the API does not take."""

from functools import partial

from flask import Response, current_app, request
from flask.blueprints import BlueprintSetupState

from referee.service.results.archive import league_archive
from referee.web.api.routes import download, route
from referee.web.auth import actor, site
from referee.web.pages.routing import blueprint
from referee.web.results.turns import Turns

ZIP = "application/zip"


@blueprint.record_once
def _install(setup: BlueprintSetupState) -> None:
    setup.app.extensions["archives"] = Turns()


@blueprint.get("/leagues/<int:league>/archive.zip")
@route("GET", "/leagues/{league}/archive.zip", "reader", media=ZIP)
def get_archive(league: int) -> Response:
    """The standings and every replay as pages that need no server, with no personal data. It is streamed."""
    turns: Turns = current_app.extensions["archives"]
    make = partial(league_archive, site(), actor(), league)
    pieces = make() if actor().organiser else turns.paced(actor().team_id or request.remote_addr, make)
    return download(Response(pieces, mimetype=ZIP), f"league-{league}-archive.zip")
