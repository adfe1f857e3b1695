"""Creating a league, starting it, and stopping it."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, structs
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import Conflict
from referee.league.forecast import fresh_forecast
from referee.league.settings import MAX_BOTS
from referee.service.leagues.drafts import LeagueDraft, check_budget, check_closing, chosen_bots, settings_of
from referee.service.leagues.lineup import close_and_start, find_league
from referee.service.leagues.running_league import in_play
from referee.service.leagues.seeds import check_typed_seed, first_seed
from referee.service.leagues.transitions import FIRST_STATUS, status_after, transition
from referee.service.leagues.views import LeagueView, estimate_for, get_league
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Entry, League
from referee.validation import check_name, whole_number

MAX_ACTIVE_LEAGUES = 200


class Estimate(Struct):
    seconds: float | None
    """None while too few of its bots are ready."""
    forecast: str | None
    """For an adaptive league, what its games are likely to settle."""


def create_league(site: Site, actor: Actor, draft: LeagueDraft, keep_open: bool = False) -> LeagueView:
    need_organiser(actor)
    at_once = (draft.bots, draft.seeding) != (None, None) and draft.closes_at is None and not keep_open
    league = League(
        name=check_name(draft.name, "league"),
        status=FIRST_STATUS,
        seeds=[first_seed(draft.seed)],
        hidden=draft.hidden,
        closes_at=draft.closes_at and check_closing(draft.closes_at),
        entries_per_team=whole_number("entries_per_team", draft.entries_per_team, 1, MAX_BOTS),
        budget_seconds=check_budget(draft.budget_seconds),
    )
    with site.database.write() as session:
        active = select(League.id).where(League.stands_alone, League.status.in_(["open", "running"]))
        if session.scalar(active.offset(MAX_ACTIVE_LEAGUES - 1)):
            raise Conflict(f"At most {MAX_ACTIVE_LEAGUES} leagues can be open or running at once.")
        league.settings = settings_of(session, draft)
        if at_once or draft.seeding is not None:
            league.settings = structs.replace(league.settings, enter_by_default=False)
        bots = chosen_bots(session, draft, league.settings, at_once)
        session.add(league)
        session.flush()
        session.add_all(Entry(league_id=league.id, bot=bot) for bot in bots)
        check_typed_seed(session, league, takes_entries=not at_once)
        if at_once:
            close_and_start(site, session, league, now())
    site.changed()
    return get_league(site, actor, league.id)


def estimate(site: Site, actor: Actor, draft: LeagueDraft) -> Estimate:
    need_organiser(actor)
    with site.database.write() as session:
        settings = settings_of(session, draft)
        bots = chosen_bots(session, draft, settings, at_once=False)
    site.changed()
    with site.database.read() as session:
        seconds = estimate_for(
            site, session, [bot.id for bot in bots], settings, check_budget(draft.budget_seconds)
        )
    return Estimate(seconds, fresh_forecast(settings, len(bots)))


def start(site: Site, actor: Actor, league_id: int) -> LeagueView:
    """Close the entries, if they are still open. Play begins once no entered version is being checked."""
    asked_at = now()
    with changing(site, actor, league_id) as (session, league):
        status_after(league, "started")
        if league.stands_alone:  # the others start by themselves
            close_and_start(site, session, league, asked_at)
    return get_league(site, actor, league_id)


def pause(site: Site, actor: Actor, league_id: int) -> LeagueView:
    """The sets that are in play are finished, and no other is begun."""
    with changing(site, actor, league_id) as (_, league):
        transition(league, "paused", now())
    return get_league(site, actor, league_id)


def resume(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with changing(site, actor, league_id) as (_, league):
        transition(league, "resumed", now())
    return get_league(site, actor, league_id)


def cancel(site: Site, actor: Actor, league_id: int, patience: float = 5) -> LeagueView:
    """Every finished set is kept. Those in play are cut off, because cancelling publishes the seed."""
    with changing(site, actor, league_id) as (_, league):
        transition(league, "cancelled", now())
        running = in_play(site).get(league_id)
    if running:
        running.saved_for_good.wait(patience)  # so that the reply counts the last sets too
    return get_league(site, actor, league_id)


def reveal(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with changing(site, actor, league_id) as (_, league):
        league.hidden = False
    return get_league(site, actor, league_id)


def hide(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with changing(site, actor, league_id) as (_, league):
        league.hidden = True
    return get_league(site, actor, league_id)


@contextmanager
def changing(site: Site, actor: Actor, league_id: int) -> Iterator[tuple[Session, League]]:
    need_organiser(actor)
    with site.database.write() as session:
        league = find_league(session, league_id)
        yield session, league
        league.revision += 1
    site.changed()
