"""A ladder: the standings of its latest run, always at one address."""

from flask import Response, get_template_attribute, render_template

from referee.service.ladders.organising import LadderView, get_ladder
from referee.service.leagues.views import LeagueView, get_league, list_leagues
from referee.service.paging import Paging
from referee.web.auth import actor, site
from referee.web.leagues.pages import live_standings, notices_of
from referee.web.pages.live import Live, answer, shared
from referee.web.pages.routing import blueprint, paging

RECENT_RUNS = 8
_PARTS = "ladders/ladder_parts.html"


@blueprint.get("/ladders/<int:ladder_id>")
def ladder(ladder_id: int) -> str:
    view = get_ladder(site(), actor(), ladder_id)
    return render_template("ladders/ladder.html", ladder=view, newest=_newest_run(view), live=_live(view))


@blueprint.get("/live/ladders/<int:ladder_id>")
def live_ladder(ladder_id: int) -> Response:
    return answer(shared(lambda: _live(get_ladder(site(), actor(), ladder_id))))


@blueprint.get("/ladders/<int:ladder_id>/runs")
def runs(ladder_id: int) -> str:
    view = get_ladder(site(), actor(), ladder_id)
    return render_template(
        "ladders/runs.html", ladder=view, runs=list_leagues(site(), actor(), paging(), view.id)
    )


def _newest_run(view: LadderView) -> LeagueView | None:
    """Unlike the ladder's `latest`, it may have no games, and then its notices say why."""
    runs = list_leagues(site(), actor(), Paging(limit=1), view.id).items
    return get_league(site(), actor(), runs[0].id) if runs else None


def _live(view: LadderView) -> Live:
    newest = _newest_run(view)
    latest = get_league(site(), actor(), view.latest) if view.latest else None
    standings = live_standings(latest) if latest else None
    recent = list_leagues(site(), actor(), Paging(limit=RECENT_RUNS), view.id)
    return Live(
        get_template_attribute(_PARTS, "head")(view, latest, standings, recent),
        get_template_attribute(_PARTS, "body")(view, standings, recent),
        (view.next_at is None, latest is None, *(notices_of(newest) if newest else ()), site().trouble),
    )
