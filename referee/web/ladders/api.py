"""Practice ladders and their runs."""

from referee.service.ladders import organising as ladders
from referee.service.ladders.organising import LadderDraft, LadderView
from referee.service.leagues import views
from referee.service.paging import Page, Paging
from referee.web.api.routes import route
from referee.web.auth import actor, site


@route("POST", "/ladders", "organiser", 201)
def create_ladder(body: LadderDraft) -> LadderView:
    """Make a league that repeats, with everyone's newest version and a fresh seed."""
    return ladders.create_ladder(site(), actor(), body)


@route("GET", "/ladders", "reader")
def list_ladders(paging: Paging) -> Page[LadderView]:
    """The ladders."""
    return ladders.list_ladders(site(), actor(), paging)


@route("GET", "/ladders/{ladder}", "reader")
def get_ladder(ladder: int) -> LadderView:
    """A ladder. `latest` is the league of its newest run that has games."""
    return ladders.get_ladder(site(), actor(), ladder)


@route("POST", "/ladders/{ladder}/stop", "organiser")
def stop_ladder(ladder: int) -> LadderView:
    """Stop a ladder after the run that is under way."""
    return ladders.set_repeating(site(), actor(), ladder, False)


@route("POST", "/ladders/{ladder}/run", "organiser")
def run_ladder(ladder: int) -> LadderView:
    """Run a ladder now, and then on its schedule."""
    return ladders.set_repeating(site(), actor(), ladder, True)


@route("GET", "/ladders/{ladder}/runs", "reader")
def list_runs(ladder: int, paging: Paging) -> Page[views.LeagueBrief]:
    """A ladder's runs, each of which is a league."""
    found = ladders.get_ladder(site(), actor(), ladder)
    return views.list_leagues(site(), actor(), paging, found.id)
