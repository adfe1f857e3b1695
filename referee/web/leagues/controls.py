"""The buttons on a league's page and on a ladder's."""

from flask import Response

from referee.errors import PikkError
from referee.service.bots.versions import BotView, list_bots
from referee.service.leagues import entries, ladders, organising
from referee.service.leagues.views import LeagueView, get_league
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, every, go_to, show, text, value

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


@blueprint.post("/ladders/<int:ladder_id>/<any(start, stop):action>")
def change_ladder(ladder_id: int, action: str) -> Response:
    ladders.set_repeating(site(), actor(), ladder_id, action == "start")
    return go_to("pages.ladder", ladder_id=ladder_id)


def bots_at_hand() -> list[BotView]:
    """A team's own bots, or all of them for the organiser."""
    bots = every(lambda paging: list_bots(site(), actor(), paging, mine=not actor().organiser))
    return sorted(bots, key=lambda bot: bot.name.casefold())


def may_play(bot: BotView) -> bool:
    """If the newest version was rejected, an earlier one may still have passed."""
    return bot.status != "rejected" or bot.version > 1


@blueprint.app_template_global()
def bots_to_enter(league: LeagueView) -> list[str]:
    entered = {entry.name for entry in league.entries}
    return [
        bot.name
        for bot in bots_at_hand()
        if bot.name not in entered
        and may_play(bot)
        and (not bot.players or league.rules.players in bot.players)
    ]
