"""A ladder's live standings, its runs, and each bot's rating from version to version."""

from functools import partial

from flask import Response, render_template, url_for

from referee.report.charts import version_plot
from referee.service.bots.versions import get_bot
from referee.service.ladders.views import LadderView, get_history, get_ladder, get_standings
from referee.service.leagues.views import LeagueView, get_league, list_leagues
from referee.service.paging import Paging
from referee.web.auth import actor, site
from referee.web.leagues.pages import notices_of
from referee.web.pages.live import Live, answer, macro, shared
from referee.web.pages.routing import blueprint, paging

RECENT_RUNS = 8
MOST_CHARTS = 4

blueprint.add_app_template_global(version_plot)

_part = partial(macro, "ladders/ladder_parts.html")


@blueprint.get("/ladders/<int:ladder_id>")
def ladder(ladder_id: int) -> str:
    view = get_ladder(site(), actor(), ladder_id)
    members = get_standings(site(), actor(), view.id)[0].members.values()
    ours = [member.name for member in members if member.team_id and member.team_id == actor().team_id]
    return render_template(
        "ladders/ladder.html",
        ladder=view,
        newest=_newest_run(view),
        ours=ours,
        histories={name: get_history(site(), actor(), view.id, name) for name in ours[:MOST_CHARTS]},
        live=shared(lambda: _live(view)),
    )


@blueprint.get("/live/ladders/<int:ladder_id>")
def live_ladder(ladder_id: int) -> Response:
    return answer(shared(lambda: _live(get_ladder(site(), actor(), ladder_id))))


@blueprint.get("/ladders/<int:ladder_id>/runs")
def runs(ladder_id: int) -> str:
    view = get_ladder(site(), actor(), ladder_id)
    return render_template(
        "ladders/runs.html", ladder=view, runs=list_leagues(site(), actor(), paging(), view.id)
    )


@blueprint.get("/ladders/<int:ladder_id>/bots/<path:name>")
def ladder_bot(ladder_id: int, name: str) -> str:
    return render_template(
        "ladders/bot.html",
        ladder=get_ladder(site(), actor(), ladder_id),
        bot=get_bot(site(), actor(), name),
        history=get_history(site(), actor(), ladder_id, name),
    )


def _newest_run(view: LadderView) -> LeagueView | None:
    """Unlike the ladder's `latest`, it may have no games, and then its notices say why."""
    runs = list_leagues(site(), actor(), Paging(limit=1), view.id).items
    return get_league(site(), actor(), runs[0].id) if runs else None


def _live(view: LadderView) -> Live:
    pooled, facts = get_standings(site(), actor(), view.id)
    standings, newest = pooled.ranking.standings, _newest_run(view)

    def link(name: str) -> str:
        return url_for("pages.ladder_bot", ladder_id=view.id, name=name)

    results = pooled.ranking.once("page", lambda: _part("results")(standings, facts, link))
    recent = list_leagues(site(), actor(), Paging(limit=RECENT_RUNS), view.id)
    return Live(
        _part("head")(view, standings, pooled.ranking.games, link),
        _part("body")(view, results, recent),
        (view.next_at is None, view.latest is None, *(notices_of(newest) if newest else ()), site().trouble),
    )
