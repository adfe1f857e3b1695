"""The list of bots, and all that is known about one."""

from flask import Response, render_template, request, send_file
from markupsafe import Markup

from referee.errors import Conflict
from referee.service.bots.faults import list_faults
from referee.service.bots.uploads import source_file
from referee.service.bots.versions import BotView, get_bot, list_bots, list_versions, read_log
from referee.service.leagues.eligibility import playing_versions
from referee.service.leagues.views import get_league
from referee.service.paging import Paging
from referee.service.results.queries import get_ranking, get_statistics, list_showings
from referee.web.auth import actor, site
from referee.web.pages.live import Live, answer
from referee.web.pages.routing import blueprint, paging

ROWS = 15
LOG_END = 4000
"""Characters of the log that the page itself shows."""


@blueprint.get("/bots")
def bots() -> str:
    return render_template("bots/bots.html", bots=list_bots(site(), actor(), paging(limit=100)))


@blueprint.get("/bots/<path:name>")
def bot(name: str) -> str:
    view = get_bot(site(), actor(), name)
    league_id = request.args.get("league", type=int)
    if league_id is None:
        newest = list_showings(site(), actor(), name, Paging(limit=1), hidden=False).items
        league_id = newest[0].league if newest else None
    league = statistics = faults = recounting = None
    forfeits = 0
    if league_id is not None:
        try:
            statistics = get_statistics(site(), actor(), league_id, name)
            faults = list_faults(site(), actor(), league_id, name, paging("faults", ROWS))
        except Conflict as conflict:
            statistics, recounting = None, conflict
        league = get_league(site(), actor(), league_id)
        rows = get_ranking(site(), actor(), league_id).standings.standings
        forfeits = sum(row.forfeits for row in rows if row.name == view.name)
    return render_template(
        "bots/bot.html",
        bot=view,
        playing=playing_versions(site(), [view.name]).get(view.name),
        live=_live(view),
        league=league,
        statistics=statistics,
        faults=faults,
        recounting=recounting,
        forfeits=forfeits,
        versions=list_versions(site(), actor(), name, paging("versions", ROWS)),
        showings=list_showings(site(), actor(), name, paging("showings", ROWS), hidden=False),
        log=read_log(site(), actor(), name)[-LOG_END:] if view.mine else "",
    )


# A name may hold slashes, so nothing can come after it in a path.
@blueprint.get("/live/bots/<path:name>")
def live_bot(name: str) -> Response:
    return answer(_live(get_bot(site(), actor(), name)))


@blueprint.get("/logs/<path:name>")
def log(name: str) -> Response:
    text = read_log(site(), actor(), name, request.args.get("version", type=int))
    return Response(text or "This version has printed nothing.\n", mimetype="text/plain")


@blueprint.get("/sources/<path:name>")
def source(name: str) -> Response:
    path, file_name = source_file(site(), actor(), name, request.args.get("version", type=int))
    return send_file(path, "application/octet-stream", as_attachment=True, download_name=file_name)


def _live(view: BotView) -> Live:
    """A verdict changes most of the page, so no part of it is replaced alone."""
    return Live(Markup(), Markup(), (view.version, view.status))
