"""Changing a league's settings, and deleting a league."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import UNSET, Struct, UnsetType, structs
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from referee.errors import Conflict
from referee.league.settings import MAX_BOTS, anchor_among, check_anchor
from referee.service.bots.versions import is_sample, sample_bot
from referee.service.leagues import organising
from referee.service.leagues.drafts import LeagueDraft, check_budget, check_closing, on_a_bot, settings_of
from referee.service.leagues.lineup import entries_of, find_league
from referee.service.leagues.seeds import check_typed_seed, first_seed
from referee.service.leagues.views import LeagueView, get_league
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.models import Entry, League
from referee.store.sets import delete_sets
from referee.validation import check_name, whole_number

_AT_ANY_TIME = {"name", "hidden", "anchor"}


class LeagueChanges(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is, and so does a rule that `rules` leaves out. Null gives the default."""

    name: str | UnsetType = UNSET
    hidden: bool | UnsetType = UNSET
    anchor: str | dict[str, Any] | UnsetType | None = UNSET
    closes_at: datetime | UnsetType | None = UNSET
    samples: list[str] | UnsetType = UNSET
    sets: int | UnsetType | None = UNSET
    rules: dict[str, Any] | UnsetType | None = UNSET
    deadline_ms: int | UnsetType | None = UNSET
    seed: str | UnsetType | None = UNSET
    entries_per_team: int | UnsetType = UNSET
    budget_seconds: int | UnsetType | None = UNSET
    format: str | UnsetType | None = UNSET
    games: int | UnsetType | None = UNSET
    top: int | UnsetType | None = UNSET
    enter_by_default: bool | UnsetType = UNSET


def change_league(site: Site, actor: Actor, league_id: int, changes: LeagueChanges) -> LeagueView:
    given = {key: value for key, value in structs.asdict(changes).items() if value is not UNSET}
    with organising.changing(site, actor, league_id) as (session, league):
        if not league.stands_alone:
            raise Conflict("A ladder's run or a challenge has no settings of its own to change.")
        if given.keys() - _AT_ANY_TIME:
            if league.status != "open":
                raise Conflict(
                    "This league is no longer open, so only its name, its anchor and its hiding can change."
                )
            _change_play(session, league, given)
        league.name = check_name(given.get("name", league.name), "league")
        league.hidden = given.get("hidden", league.hidden)
        if "anchor" in given:
            anchor, names = (
                check_anchor(given["anchor"]),
                [entry.name for entry in entries_of(session, league_id)],
            )
            anchor = anchor and on_a_bot(session, anchor, names)
            if anchor != league.settings.anchor:
                if league.started_at:
                    anchor_among(anchor, names)
                league.settings = structs.replace(league.settings, anchor=anchor)
                league.history, league.needs_recount = [], bool(league.started_at)
    return get_league(site, actor, league_id)


def delete_league(site: Site, actor: Actor, league_id: int) -> None:
    need_organiser(actor)
    with site.database.read() as session:
        if find_league(session, league_id).ladder_id:
            raise Conflict(
                "A ladder's run counts toward its standings, so it goes only with the whole ladder."
            )
    stop_leagues(site, actor, League.id == league_id)
    with site.database.write() as session:
        delete_leagues(session, League.id == league_id)
    site.changed()


def stop_leagues(site: Site, actor: Actor, which: ColumnElement[bool]) -> None:
    with site.database.read() as session:
        unended = session.scalars(select(League.id).where(which, League.ended_at.is_(None))).all()
    for league_id in unended:
        with suppress(Conflict):  # it has just finished
            organising.cancel(site, actor, league_id)


def delete_leagues(session: Session, which: ColumnElement[bool]) -> None:
    for league_id in session.scalars(select(League.id).where(which)).all():
        delete_sets(session, league_id)
        session.execute(delete(Entry).where(Entry.league_id == league_id))
        session.execute(delete(League).where(League.id == league_id))


def _change_play(session: Session, league: League, given: dict[str, Any]) -> None:
    settings, schedule = league.settings, league.settings.schedule
    before: dict[str, Any] = {
        "sets": settings.sets,
        "deadline_ms": settings.deadline_ms,
        "format": schedule.format,
    }
    before |= {"budget_seconds": league.budget_seconds, "enter_by_default": settings.enter_by_default}
    if given.get("format", schedule.format) == schedule.format:
        before |= {"games": schedule.games, "top": schedule.top}
    rules = given.get("rules", {})
    draft = LeagueDraft("", rules=None if rules is None else structs.asdict(settings.rules) | rules)
    draft = structs.replace(
        draft, **before | {key: given[key] for key in given.keys() & {*before, "games", "top"}}
    )
    league.settings = structs.replace(settings_of(session, draft), anchor=settings.anchor)
    league.budget_seconds = check_budget(draft.budget_seconds)
    league.entries_per_team = whole_number(
        "entries_per_team", given.get("entries_per_team", league.entries_per_team), 1, MAX_BOTS
    )
    league.note = None  # it said why the league could not start as it was
    if given.get("closes_at", league.closes_at) != league.closes_at:
        league.closes_at = given["closes_at"] and check_closing(given["closes_at"])
    if "samples" in given:
        wanted = [*dict.fromkeys(sample_bot(session, sample) for sample in given["samples"])]
        for entry in entries_of(session, league.id):
            if entry.bot in wanted:
                wanted.remove(entry.bot)
            elif is_sample(entry.bot):
                session.delete(entry)
        session.add_all(Entry(league_id=league.id, bot=bot) for bot in wanted)
    if "seed" in given:
        league.seeds = [first_seed(given["seed"])]
        check_typed_seed(session, league, takes_entries=True)
