"""Creating a league, and what the organiser can do to one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct, structs
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, NotFound
from referee.hosting.sources import SAMPLES
from referee.league.pairings import rounds
from referee.league.settings import MAX_BOTS, MAX_SETS, Settings, check_entrants, check_seed, check_settings
from referee.service.bots.versions import find_bot, sample_bot
from referee.service.leagues.lineup import (
    entries_of,
    find_league,
    fresh_seed,
    games_a_pass,
    newest_versions,
    obstacle,
    start_if_checked,
)
from referee.service.leagues.views import LeagueView, estimate_for, get_league
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, LeagueStatus, Seed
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
        status="open",
        settings=check_settings(draft.rules or {}, draft.sets, draft.deadline_ms),
        seeds=[fresh_seed() if draft.seed is None else Seed(1, check_seed(draft.seed), typed=True)],
        hidden=draft.hidden,
        closes_at=draft.closes_at and _check_closing(draft.closes_at),
        entries_per_team=whole_number("entries_per_team", draft.entries_per_team, 1, MAX_BOTS),
        budget_seconds=check_budget(draft.budget_seconds),
    )
    with site.database.write() as session:
        active = (
            select(League.id).where(League.status.in_(["open", "running"])).offset(MAX_ACTIVE_LEAGUES - 1)
        )
        if session.scalar(active):
            raise Conflict(f"At most {MAX_ACTIVE_LEAGUES} leagues can be open or running at once.")
        bots = _chosen(session, draft, league.settings, at_once)
        session.add(league)
        session.flush()
        session.add_all(Entry(league_id=league.id, bot=bot) for bot in bots)
        _check_seed_unused(session, league, at_once)
        if at_once:
            league.closes_at = now()
            start_if_checked(session, league)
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
    """Close the entries now. Play begins as soon as no entered version is still being checked."""
    with changing(site, actor, league_id, "started", ["open"]) as (session, league):
        league.closes_at = now()
        start_if_checked(session, league)
    return get_league(site, actor, league_id)


def pause(site: Site, actor: Actor, league_id: int) -> LeagueView:
    """The sets that are in play are finished."""
    with changing(site, actor, league_id, "paused", ["running"]) as (_, league):
        league.status = "paused"
    return get_league(site, actor, league_id)


def resume(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with changing(site, actor, league_id, "resumed", ["paused"]) as (_, league):
        league.status, league.note = "running", None
    return get_league(site, actor, league_id)


def cancel(site: Site, actor: Actor, league_id: int) -> LeagueView:
    """The finished sets are kept."""
    with changing(site, actor, league_id, "cancelled", ["open", "running", "paused"]) as (_, league):
        league.status, league.ended_at = "cancelled", now()
    return get_league(site, actor, league_id)


def reveal(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with changing(site, actor, league_id, "revealed") as (_, league):
        league.hidden = False
    return get_league(site, actor, league_id)


def hide(site: Site, actor: Actor, league_id: int) -> LeagueView:
    with changing(site, actor, league_id, "hidden") as (_, league):
        league.hidden = True
    return get_league(site, actor, league_id)


def add_sets(site: Site, actor: Actor, league_id: int, sets: int) -> LeagueView:
    """A finished league runs again, with no time budget, and on a new seed because its old one is out."""
    with changing(site, actor, league_id, "given sets", ["open", "running", "paused", "finished"]) as (
        session,
        league,
    ):
        entries = entries_of(session, league_id)
        names, sides = [entry.bot.name for entry in entries], league.settings.rules.sides
        before = league.settings.sets
        if league.status == "finished":
            if league.ladder_id:
                raise Conflict("A ladder's finished run cannot be given sets: its next run is a new league.")
            if league.budget_seconds:
                before = math.ceil(league.rounds_done / len(rounds(names, sides)))
            league.seeds = [*league.seeds, fresh_seed(league.rounds_done + 1)]
            league.status, league.ended_at, league.budget_seconds = "running", None, None
        total = whole_number("A league's sets", before + whole_number("sets", sets, 1, MAX_SETS), 1, MAX_SETS)
        league.settings = structs.replace(league.settings, sets=total)
        if league.status != "open" and not league.budget_seconds:
            league.games_total = total * games_a_pass(
                names, [e.bot.name for e in entries if e.withdrawn], sides
            )
    return get_league(site, actor, league_id)


@contextmanager
def changing(
    site: Site, actor: Actor, league_id: int, done: str, statuses: Sequence[LeagueStatus] = ()
) -> Iterator[tuple[Session, League]]:
    need_organiser(actor)
    with site.database.write() as session:
        league = find_league(session, league_id)
        if statuses and league.status not in statuses:
            raise Conflict(f"This league is {league.status}, so it cannot be {done}.")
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


def _check_seed_unused(session: Session, league: League, at_once: bool) -> None:
    """A league's end publishes its seed. So two leagues may share one only if no team's code plays in either."""
    seed = league.seeds[0]
    if not seed.typed:
        return
    others = session.execute(select(League.id, League.seeds, League.status).where(League.id != league.id))
    sharing = {
        id_: status for id_, seeds, status in others if any(seed.value == other.value for other in seeds)
    }
    if not sharing:
        return
    entries = session.scalars(select(Entry).where(Entry.league_id.in_([league.id, *sharing]))).all()
    newest = newest_versions(session, [entry.bot_id for entry in entries])
    versions = [entry.version or newest.get(entry.bot_id) for entry in entries]
    contested = any(v and v.bot.team_id and v.source.kind != "sample" for v in versions)
    if contested or not at_once or "open" in sharing.values():
        raise Conflict(
            f"League {min(sharing)} has this seed, so a team could know the cards: leave the seed out, or type another."
        )
