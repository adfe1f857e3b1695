"""The buttons on a league's page."""

from flask import Response

from referee.errors import PikkError
from referee.service.leagues import entries, organising
from referee.service.leagues.eligibility import eligible_bots
from referee.service.leagues.views import LeagueView, get_league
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
_ENTRIES = {"enter": entries.enter, "withdraw": entries.withdraw}


@blueprint.post(f"/leagues/<int:league_id>/<any{(*_SWITCHES, *_ENTRIES, 'add-sets')}:action>")
def change_league(league_id: int, action: str) -> Response:
    try:
        if action in _SWITCHES:
            _SWITCHES[action](site(), actor(), league_id)
        elif action in _ENTRIES:
            _ENTRIES[action](site(), actor(), league_id, text("bot"))
        else:
            organising.add_sets(site(), actor(), league_id, value("sets", blank=""))
    except PikkError as refusal:
        return show("leagues/refused_change.html", refusal, league=get_league(site(), actor(), league_id))
    return go_to("pages.league", league_id=league_id)


@blueprint.app_template_global()
def bots_to_enter(league: LeagueView) -> list[str]:
    entered = {entry.name for entry in league.entries}
    bots = eligible_bots(site(), actor(), league.rules.players, league.closes_at)
    return [bot.name for bot in bots if bot.name not in entered]
