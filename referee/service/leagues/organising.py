"""Creating a league, and what the organiser can do to one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct, structs
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, NotFound
from referee.hosting.sources import SAMPLES
from referee.league.pairings import rounds_a_pass
from referee.league.settings import MAX_BOTS, MAX_SETS, Settings, check_entrants, check_seed, check_settings
from referee.service.bots.versions import find_bot, sample_bot
from referee.service.leagues.eligibility import newest_versions, obstacle
from referee.service.leagues.lineup import close_and_start, entries_of, find_league
from referee.service.leagues.progress import update_progress
from referee.service.leagues.running_league import in_play
from referee.service.leagues.seeds import check_typed_seed, fresh_seed
from referee.service.leagues.transitions import FIRST_STATUS, status_after, transition
from referee.service.leagues.views import LeagueView, estimate_for, get_league
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, Seed
from referee.validation import check_name, whole_number

YEAR_SECONDS = 366 * 24 * 3600
MAX_ACTIVE_LEAGUES = 200


class LeagueDraft(Struct, forbid_unknown_fields=True):
    """With `bots` and no `closes_at`, the league starts at once. Otherwise it is open for entries."""

    name: str
    bots: list[str] | None = None
    samples: list[str] = []
    """Sample bots to add, as a yardstick."""
    sets: int | None = None
    rules: dict[str, Any] | None = None
    deadline_ms: int | None = None
    seed: str | None = None
    closes_at: datetime | None = None
    entries_per_team: int = 1
    budget_seconds: int | None = None
    hidden: bool = False


def create_league(site: Site, actor: Actor, draft: LeagueDraft, keep_open: bool = False) -> LeagueView:
    need_organiser(actor)
    at_once = draft.bots is not None and draft.closes_at is None and not keep_open
    league = League(
        name=check_name(draft.name, "league"),
        status=FIRST_STATUS,
        settings=check_settings(draft.rules or {}, draft.sets, draft.deadline_ms),
        seeds=[fresh_seed() if draft.seed is None else Seed(1, check_seed(draft.seed), typed=True)],
        hidden=draft.hidden,
        closes_at=draft.closes_at and _check_closing(draft.closes_at),
        entries_per_team=whole_number("entries_per_team", draft.entries_per_team, 1, MAX_BOTS),
        budget_seconds=check_budget(draft.budget_seconds),
    )
    with site.database.write() as session:
        active = select(League.id).where(League.stands_alone, League.status.in_(["open", "running"]))
        if session.scalar(active.offset(MAX_ACTIVE_LEAGUES - 1)):
            raise Conflict(f"At most {MAX_ACTIVE_LEAGUES} leagues can be open or running at once.")
        bots = _chosen(session, draft, league.settings, at_once)
        session.add(league)
        session.flush()
        session.add_all(Entry(league_id=league.id, bot=bot) for bot in bots)
        check_typed_seed(session, league, takes_entries=not at_once)
        if at_once:
            close_and_start(site, session, league, now())
    site.changed()
    return get_league(site, actor, league.id)


def estimate(site: Site, actor: Actor, draft: LeagueDraft) -> float | None:
    """The seconds that this league would take, or None with too few bots that are ready."""
    need_organiser(actor)
    settings = check_settings(draft.rules or {}, draft.sets, draft.deadline_ms)
    with site.database.write() as session:
        bots = _chosen(session, draft, settings, at_once=False)
    site.changed()
    with site.database.read() as session:
        return estimate_for(
            site, session, [bot.id for bot in bots], settings, check_budget(draft.budget_seconds)
        )


def start(site: Site, actor: Actor, league_id: int) -> LeagueView:
    """Close the entries, if they are still open. Play begins once no entered version is being checked."""
    asked_at = now()
    with _changing(site, actor, league_id) as (session, league):
        status_after(league, "started")
        if league.stands_alone:  # the others start by themselves
            close_and_start(site, session, league, asked_at)
    return get_league(site, actor, league_id)


def pause(site: Site, actor: Actor, league_id: int) -> LeagueView:
    """The sets that are in play are finished, and no other is begun."""
    with _changing(site, actor, league_id) as (_, league):
        transition(league, "paused", now())
    return get_league(site, actor, league_id)


def resume(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with _changing(site, actor, league_id) as (_, league):
        transition(league, "resumed", now())
    return get_league(site, actor, league_id)


def cancel(site: Site, actor: Actor, league_id: int, patience: float = 5) -> LeagueView:
    """Every finished set is kept. Those in play are cut off, because cancelling publishes the seed."""
    with _changing(site, actor, league_id) as (_, league):
        transition(league, "cancelled", now())
        running = in_play(site).get(league_id)
    if running:
        running.saved_for_good.wait(patience)  # so that the reply counts the last sets too
    return get_league(site, actor, league_id)


def reveal(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with _changing(site, actor, league_id) as (_, league):
        league.hidden = False
    return get_league(site, actor, league_id)


def hide(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with _changing(site, actor, league_id) as (_, league):
        league.hidden = True
    return get_league(site, actor, league_id)


def add_sets(site: Site, actor: Actor, league_id: int, sets: int) -> LeagueView:
    """A finished league runs again, with no time budget, and on a new seed because its old one is public."""
    with _changing(site, actor, league_id) as (session, league):
        before = league.settings.sets
        if not league.stands_alone:
            raise Conflict("A ladder's run or a challenge cannot be given sets: make a league of its bots.")
        if league.status == "finished":
            if league.budget_seconds:
                a_pass = rounds_a_pass(len(entries_of(session, league_id)), league.settings.rules.sides)
                before = math.ceil(league.rounds_done / a_pass)
            league.seeds, league.budget_seconds = [*league.seeds, fresh_seed(league.rounds_done + 1)], None
        transition(league, "given sets", now())
        total = whole_number("A league's sets", before + whole_number("sets", sets, 1, MAX_SETS), 1, MAX_SETS)
        league.settings = structs.replace(league.settings, sets=total)
        if league.started_at:
            update_progress(session, league)
    return get_league(site, actor, league_id)


@contextmanager
def _changing(site: Site, actor: Actor, league_id: int) -> Iterator[tuple[Session, League]]:
    need_organiser(actor)
    with site.database.write() as session:
        league = find_league(session, league_id)
        yield session, league
        league.revision += 1
    site.changed()


def check_budget(seconds: int | None) -> int | None:
    return None if seconds is None else whole_number("budget_seconds", seconds, 1, YEAR_SECONDS)


def _check_closing(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise BadInput("closes_at needs a time zone, as in 2030-05-01T18:00:00+02:00.")
    if not now() < moment < now() + timedelta(seconds=10 * YEAR_SECONDS):
        raise BadInput("The closing time must lie in the future, and within ten years.")
    return moment


def _chosen(session: Session, draft: LeagueDraft, settings: Settings, at_once: bool) -> list[Bot]:
    if len(draft.bots or ()) > MAX_BOTS or len(draft.samples) > len(SAMPLES):
        raise BadInput(f"A league can have at most {MAX_BOTS} bots, and each sample bot once.")
    try:
        bots = [find_bot(session, name) for name in draft.bots or ()]
    except NotFound as error:
        raise BadInput(str(error)) from None
    versions = newest_versions(session, [bot.id for bot in bots])
    for bot in bots:
        if problem := obstacle(bot, versions.get(bot.id), settings.rules.players):
            raise Conflict(problem)
        if at_once and versions[bot.id].status == "checking":
            raise Conflict(
                f"The bot {bot.name} is still playing its qualifying game: try again when it is ready."
            )
    bots += [bot for bot in {sample_bot(session, sample): 0 for sample in draft.samples} if bot not in bots]
    if at_once or len(bots) >= settings.rules.sides:
        check_entrants([bot.name for bot in bots], settings.rules)
    return list(dict.fromkeys(bots))
