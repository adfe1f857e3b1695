"""A league's page, with its live standings."""

from functools import partial

from flask import Response, render_template, request, url_for
from markupsafe import Markup
from msgspec.structs import replace

from referee.service.leagues.views import LeagueView, get_league, need_to_know_of
from referee.service.results.queries import facts_of, get_history, get_ranking
from referee.web.auth import actor, site
from referee.web.pages.live import Live, answer, macro, shared
from referee.web.pages.routing import blueprint

_part = partial(macro, "leagues/league_parts.html")


@blueprint.get("/leagues/<int:league_id>")
def league(league_id: int) -> str:
    view = _as_asked(league_id)
    return render_template("leagues/league.html", league=view, live=shared(lambda: live_standings(view)))


@blueprint.get("/live/leagues/<int:league_id>")
def live_league(league_id: int) -> Response:
    need_to_know_of(site(), actor(), league_id)  # because what is shared was made for another reader
    return answer(shared(lambda: live_standings(_as_asked(league_id))))


def _as_asked(league_id: int) -> LeagueView:
    """An organiser may want to learn the winner with everyone else, so must ask to see hidden results."""
    view = get_league(site(), actor(), league_id)
    if view.hidden and request.args.get("spoilers") != "show":
        return replace(view, results_visible=False, bracket=None)
    return view


def live_standings(view: LeagueView) -> Live:
    facts = facts_of(view)
    verdict = results = Markup()
    if view.started_at and view.results_visible:
        ranking = get_ranking(site(), actor(), view.id)
        standings = ranking.standings

        bots = {entry.bot for entry in view.entries}

        def link(name: str) -> str | None:
            return url_for("pages.bot", name=name, league=view.id) if name in bots else None

        if view.bracket and not view.ended_at:
            results = _part("bracket")(view.bracket, link)
        elif len(standings.pools) > 1 and not view.ended_at:
            results = ranking.once("early page", lambda: _part("early_results")(standings, facts, link))
        elif standings.standings:
            history = get_history(site(), actor(), view.id)
            verdict = _part("verdict")(standings, link, facts)
            results = ranking.once("results page", lambda: _part("results")(standings, facts, link))
            # The history is worked out later than the standings, so it can change while they stand.
            results += ranking.once(
                ("rounds chart", *(number for number, _ in history)),
                lambda: _part("rounds")(history, standings, link),
            )
    return Live(
        _part("head")(view, verdict),
        _part("body")(view, facts, results),
        (view.status, view.hidden, view.taking_entries, *notices_of(view), site().trouble),
    )


def notices_of(view: LeagueView) -> tuple[object, ...]:
    """Changes when the league's private notices do. They lie outside the live parts, which readers share."""
    return tuple(filter(None, [view.note, *(entry.name for entry in view.entries if entry.forfeiting)]))
