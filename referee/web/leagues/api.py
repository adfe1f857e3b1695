"""Leagues: making one, steering it, and its entries."""

from msgspec import Struct

from referee.service.leagues import entries, organising, views
from referee.service.leagues.organising import LeagueDraft
from referee.service.leagues.views import LeagueBrief, LeagueView
from referee.service.paging import Page, Paging
from referee.web.api.routes import route
from referee.web.auth import actor, site


class EstimateDraft(LeagueDraft, forbid_unknown_fields=True):
    """A league's body, which need not have a name yet."""

    name: str = ""


class Estimate(Struct):
    seconds: float | None


class MoreSets(Struct, forbid_unknown_fields=True):
    sets: int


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
    """How long a league would take. `seconds` is null while too few of its bots are ready."""
    return Estimate(organising.estimate(site(), actor(), body))


@route("GET", "/leagues/{league}", "reader")
def get_league(league: int) -> LeagueView:
    """A league's settings, entries and progress. Its seeds are given once it is over and not hidden."""
    return views.get_league(site(), actor(), league)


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
    return organising.add_sets(site(), actor(), league, body.sets)


@route("POST", "/leagues/{league}/entries", "team", 201)
def enter_bot(league: int, body: EntryDraft) -> LeagueView:
    """Enter one of your bots in an open league."""
    return entries.enter(site(), actor(), league, body.bot)


@route("DELETE", "/leagues/{league}/entries/{name}", "team")
def withdraw_bot(league: int, name: str) -> LeagueView:
    """Withdraw a bot. Once the entries close only the organiser can, and its games no longer count."""
    return entries.withdraw(site(), actor(), league, name)
