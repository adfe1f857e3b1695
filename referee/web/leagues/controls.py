"""The buttons on a league's page."""

from collections.abc import Callable
from typing import cast

from flask import Response, request

from referee.errors import PikkError
from referee.service.leagues import editing, entries, growing, organising
from referee.service.leagues.eligibility import eligible_bots
from referee.service.leagues.views import LeagueView, get_league
from referee.service.paging import MAX_ID
from referee.service.people.access import need_organiser
from referee.validation import typed_value, whole_number
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text, value

_SWITCHES = {
    "start": organising.start,
    "pause": organising.pause,
    "resume": organising.resume,
    "cancel": organising.cancel,
    "hide": organising.hide,
    "reveal": organising.reveal,
}
_ACTIONS: dict[str, Callable[[int], object]] = {
    "enter": lambda id_: entries.enter(site(), actor(), id_, text("bot")),
    "withdraw": lambda id_: entries.withdraw(site(), actor(), id_, text("bot")),
    "replace": lambda id_: growing.replace_version(site(), actor(), id_, text("bot"), _version()),
    "add-sets": lambda id_: growing.add_sets(site(), actor(), id_, value("sets", blank="")),
    "settle": lambda id_: growing.settle(site(), actor(), id_, value("games", blank=""), value("top")),
    "delete": lambda id_: editing.delete_league(site(), actor(), id_),
}


@blueprint.post(f"/leagues/<int:league_id>/<any{(*_SWITCHES, *_ACTIONS)}:action>")
def change_league(league_id: int, action: str) -> Response:
    try:
        if action in _SWITCHES:
            _SWITCHES[action](site(), actor(), league_id)
        else:
            _ACTIONS[action](league_id)
    except PikkError as refusal:
        return show("leagues/refused_change.html", refusal, league=get_league(site(), actor(), league_id))
    return go_to("pages.home") if action == "delete" else go_to("pages.league", league_id=league_id)


@blueprint.get("/leagues/<int:league_id>/settle")
def settle_league(league_id: int) -> Response:
    """Shows what the games are likely to settle, before the organiser spends them."""
    need_organiser(actor())
    league = get_league(site(), actor(), league_id)
    playing = sum(not entry.withdrawn for entry in league.entries)
    usual = {"games": str(max(100, league.games_done)), "top": str(league.top or min(3, max(1, playing - 1)))}
    asked = {key: request.args.get(key, "" if request.args else usual[key]).strip() for key in usual}
    games, top = (typed_value(typed) if typed else None for typed in asked.values())
    try:
        forecast = growing.forecast_settling(
            site(), actor(), league_id, cast(int, games), cast(int | None, top)
        )
    except PikkError as refusal:
        return show("leagues/settle.html", refusal, league=league, asked=asked)
    return show("leagues/settle.html", league=league, asked=asked, forecast=forecast)


def _version() -> int | None:
    return None if value("version") is None else whole_number("version", value("version"), 1, MAX_ID)


@blueprint.app_template_global()
def bots_to_enter(league: LeagueView) -> list[str]:
    entered = {entry.name for entry in league.entries}
    bots = eligible_bots(
        site(), actor(), league.rules.players, None if league.started_at else league.closes_at
    )
    return [bot.name for bot in bots if bot.name not in entered]
