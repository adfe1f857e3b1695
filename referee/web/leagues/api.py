"""Leagues: making one, steering it, and its entries."""

from msgspec import Struct, structs

from referee.league.forecast import Forecast
from referee.service.leagues import editing, entries, growing, organising, views
from referee.service.leagues.drafts import LeagueDraft
from referee.service.leagues.editing import LeagueChanges
from referee.service.leagues.organising import Estimate
from referee.service.leagues.views import LeagueBrief, LeagueView
from referee.service.paging import Page, Paging
from referee.web.api.routes import route
from referee.web.auth import actor, site


class EstimateDraft(LeagueDraft, forbid_unknown_fields=True):
    """A league's body, which need not have a name yet."""

    name: str = ""


class MoreSets(Struct, forbid_unknown_fields=True):
    sets: int


class MoreGames(Struct, forbid_unknown_fields=True):
    games: int
    top: int | None = None


class ForecastView(Forecast, frozen=True, kw_only=True):
    text: str


class EntryChanges(Struct, forbid_unknown_fields=True):
    version: int | None = None
    """By default, the bot's newest that is ready."""


class EntryDraft(Struct, forbid_unknown_fields=True):
    bot: str


@route("POST", "/leagues", "organiser", 201)
def create_league(body: LeagueDraft) -> LeagueView:
    """Make a league. With `bots` and no `closes_at` it starts at once, and otherwise it is open for entries."""
    return organising.create_league(site(), actor(), body)


@route("GET", "/leagues", "reader")
def list_leagues(paging: Paging) -> Page[LeagueBrief]:
    """The leagues, apart from the runs of ladders."""
    return views.list_leagues(site(), actor(), paging)


@route("POST", "/leagues/estimate", "organiser")
def estimate_league(body: EstimateDraft) -> Estimate:
    """How long a league would take and, if it is adaptive, what its games are likely to settle."""
    return organising.estimate(site(), actor(), body)


@route("GET", "/leagues/{league}", "reader")
def get_league(league: int) -> LeagueView:
    """A league's settings, entries and progress. Its seeds are given once it is over and not hidden."""
    return views.get_league(site(), actor(), league)


@route("PATCH", "/leagues/{league}", "organiser")
def change_league(league: int, body: LeagueChanges) -> LeagueView:
    """Change a league's name, anchor or hiding and, while it is open, its closing time and any other setting."""
    return editing.change_league(site(), actor(), league, body)


@route("DELETE", "/leagues/{league}", "organiser", 204)
def delete_league(league: int) -> None:
    """Stop a league, and delete it with all its games."""
    editing.delete_league(site(), actor(), league)


@route("POST", "/leagues/{league}/start", "organiser")
def start_league(league: int) -> LeagueView:
    """Close the entries, if they are still open. Play begins once no entered version is being checked."""
    return organising.start(site(), actor(), league)


@route("POST", "/leagues/{league}/pause", "organiser")
def pause_league(league: int) -> LeagueView:
    """Pause a running league. The sets in play are finished."""
    return organising.pause(site(), actor(), league)


@route("POST", "/leagues/{league}/resume", "organiser")
def resume_league(league: int) -> LeagueView:
    """Resume a paused league."""
    return organising.resume(site(), actor(), league)


@route("POST", "/leagues/{league}/cancel", "organiser")
def cancel_league(league: int) -> LeagueView:
    """End a league for good. Its finished sets are kept."""
    return organising.cancel(site(), actor(), league)


@route("POST", "/leagues/{league}/reveal", "organiser")
def reveal_league(league: int) -> LeagueView:
    """Show a hidden league's standings and games."""
    return organising.reveal(site(), actor(), league)


@route("POST", "/leagues/{league}/hide", "organiser")
def hide_league(league: int) -> LeagueView:
    """Hide a league's standings and games from all but the organiser."""
    return organising.hide(site(), actor(), league)


@route("POST", "/leagues/{league}/sets", "organiser")
def add_sets(league: int, body: MoreSets) -> LeagueView:
    """Add sets to every pairing. A finished league runs again, on a new seed."""
    return growing.add_sets(site(), actor(), league, body.sets)


@route("POST", "/leagues/{league}/settle", "organiser")
def settle_league(league: int, body: MoreGames) -> LeagueView:
    """Go on with a finished league for up to `games` more, spent on its first `top` places or on its whole order."""
    return growing.settle(site(), actor(), league, body.games, body.top)


@route("POST", "/leagues/{league}/forecast", "organiser")
def forecast_league(league: int, body: MoreGames) -> ForecastView:
    """What `settle` would probably achieve with this body. Nothing is played."""
    forecast = growing.forecast_settling(site(), actor(), league, body.games, body.top)
    return ForecastView(**structs.asdict(forecast), text=forecast.sentence)


@route("PATCH", "/leagues/{league}/entries/{name}", "organiser")
def replace_version(league: int, name: str, body: EntryChanges) -> LeagueView:
    """Delete one bot's games in a league that has started, and have this version play them again."""
    return growing.replace_version(site(), actor(), league, name, body.version)


@route("POST", "/leagues/{league}/entries", "team", 201)
def enter_bot(league: int, body: EntryDraft) -> LeagueView:
    """Enter one of your bots in an open league. Later, the organiser can admit a bot or undo its withdrawal."""
    return entries.enter(site(), actor(), league, body.bot)


@route("DELETE", "/leagues/{league}/entries/{name}", "team")
def withdraw_bot(league: int, name: str) -> LeagueView:
    """Withdraw a bot. Once the entries close only the organiser can, and its games no longer count."""
    return entries.withdraw(site(), actor(), league, name)
