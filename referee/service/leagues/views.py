"""Leagues as each person may see them."""

from collections.abc import Collection
from datetime import datetime

from msgspec import Struct, structs
from sqlalchemy import select
from sqlalchemy.orm import Session

from protocol.rules import Rules
from referee.game.deals import hash_of
from referee.league.estimate import estimate_seconds
from referee.league.formats.knockout import Bracket
from referee.league.settings import FormatName, Settings
from referee.ratings.anchor import Anchor
from referee.report.standings import SeedView
from referee.service.bots.versions import entrant_of
from referee.service.leagues.default_entries import unentered
from referee.service.leagues.eligibility import newest_versions
from referee.service.leagues.lineup import league_for
from referee.service.leagues.transitions import ENDED
from referee.service.paging import Page, Paging, newest_first
from referee.service.people.access import Actor, need_reader
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, LeagueStatus, Team, Version


class EntryView(Struct):
    name: str
    bot: str
    """The same as `name`, unless two versions of this bot meet in a challenge."""
    team: str | None
    version: int | None
    """None until the league starts."""
    isolated: bool | None
    withdrawn: bool
    mine: bool
    sample: bool
    """Whether it plays as one of the sample bots."""
    forfeiting: bool
    """After a few tries it was no longer called, and forfeited its games."""
    absent: str | None
    """Why it is `forfeiting`, for its team and the organiser alone."""


class DefaultEntry(Struct):
    name: str
    team: str | None
    mine: bool


class LeagueBrief(Struct):
    id: int
    name: str
    status: LeagueStatus
    games_done: int
    games_total: int
    rules: Rules
    sets: int
    deadline_ms: int
    hidden: bool
    taking_entries: bool
    closes_at: datetime | None
    ladder: int | None
    challenge: bool
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    format: FormatName
    games: int | None
    """An adaptive league's budget."""
    top: int | None


class LeagueView(LeagueBrief):
    rounds_done: int
    seconds_left: float | None
    """Before the start it is estimated from the qualifying games, and then from the pace so far."""
    budget_seconds: int | None
    entries_per_team: int
    results_visible: bool
    seeds: list[SeedView]
    entries: list[EntryView]
    note: str | None
    """For the organiser alone: why the league paused or did not start, and who was left out or cannot play."""
    anchor: Anchor | None
    bracket: Bracket | None
    """A knockout's, once it has started and if its results are visible."""
    enter_by_default: bool
    default_entries: list[DefaultEntry]
    """While it is open: the bots that will play although their teams have not entered them."""
    left_out: list[str] | None
    """While it is open, and for the organiser alone: the teams that will not play as things stand."""


def get_league(site: Site, actor: Actor, league_id: int) -> LeagueView:
    need_reader(site, actor)
    with site.database.read() as session:
        league = league_for(session, actor, league_id)
        query = select(
            *(Bot.id, Entry.name, Bot.team_id, Team.name.label("team"), Version.number, Version.source),
            *(Bot.name.label("bot"), Entry.withdrawn, Entry.absent, Entry.unplayable),
        )
        query = query.select_from(Entry).join(Entry.bot).outerjoin(Bot.team).outerjoin(Entry.version)
        query = query.where(Entry.league_id == league_id, ~Entry.withdrawn | Entry.version_id.is_not(None))
        rows = session.execute(query.order_by(Bot.key, Entry.id)).all()
        others = unentered(session, league)
        bot_ids = [row.id for row in rows if not row.withdrawn] + [bot.id for bot in others.bots]
        public = league.status in ENDED and not league.hidden
        visible = actor.organiser or not league.hidden
        knockout = league.settings.schedule.format == "knockout"
        unplayable = {row.name: row.unplayable for row in rows if row.unplayable}
        return LeagueView(
            **structs.asdict(brief_of(league)),
            rounds_done=league.rounds_done,
            seconds_left=_seconds_left(site, session, league, bot_ids),
            budget_seconds=league.budget_seconds,
            entries_per_team=league.entries_per_team,
            results_visible=visible,
            seeds=[
                SeedView(s.first_round, hash_of(s.value), s.typed, s.value if public else None)
                for s in league.seeds
            ],
            entries=[
                EntryView(
                    name=row.name,
                    bot=row.bot,
                    team=row.team,
                    version=row.number,
                    isolated=row.source.hosted if row.source else None,
                    withdrawn=row.withdrawn,
                    mine=actor.owns(row.team_id),
                    sample=bool(row.source and row.source.kind == "sample"),
                    forfeiting=visible and row.absent is not None,
                    absent=row.absent if actor.owns(row.team_id) else None,
                )
                for row in rows
            ],
            note=_note(league, unplayable) if actor.organiser else None,
            anchor=league.settings.anchor,
            bracket=site.rankings.of(league).bracket if knockout and visible and league.started_at else None,
            enter_by_default=league.settings.enter_by_default,
            default_entries=[
                DefaultEntry(bot.name, bot.team.name if bot.team else None, actor.owns(bot.team_id))
                for bot in others.bots
            ],
            left_out=others.left_out if actor.organiser else None,
        )


def need_to_know_of(site: Site, actor: Actor, league_id: int) -> None:
    with site.database.read() as session:
        league_for(session, actor, league_id)


def list_leagues(site: Site, actor: Actor, paging: Paging, ladder: int | None = None) -> Page[LeagueBrief]:
    """The leagues that stand alone, or else the runs of one ladder."""
    need_reader(site, actor)
    with site.database.read() as session:
        query = select(League).where(League.ladder_id == ladder, ~League.challenge)
        return newest_first(session, query, League.id, paging, brief_of)


def taking_entries(league: League, moment: datetime) -> bool:
    return (
        league.status == "open"
        and league.stands_alone
        and (not league.closes_at or moment < league.closes_at)
    )


def estimate_for(
    site: Site, session: Session, bot_ids: Collection[int], settings: Settings, budget: int | None
) -> float | None:
    versions = newest_versions(session, bot_ids, ready=True).values()
    if len(versions) < settings.rules.sides:
        return None
    entrants = [entrant_of(site, version) for version in versions]
    reply_ms = {version.bot.name: version.reply_ms or 0 for version in versions}
    seconds = estimate_seconds(entrants, reply_ms, settings, *site.capacity())
    return round(min(seconds, budget or seconds), 1)


def _note(league: League, unplayable: dict[str, str]) -> str | None:
    stored = league.note or ""
    sentences = [
        f"The bot {name} cannot play. {why}" for name, why in unplayable.items() if why not in stored
    ]
    if unplayable and league.status not in ENDED:
        sentences.append(
            "Its team is not at fault. Put this right and resume the league, or withdraw the bot."
        )
    return " ".join([stored, *sentences]).strip() or None


def _seconds_left(site: Site, session: Session, league: League, bot_ids: Collection[int]) -> float | None:
    if league.status in ENDED:
        return None
    # The first seconds go to starting the bots, and say little about the pace.
    if not league.games_done or (league.seconds_played < 10 and league.games_done < league.games_total / 10):
        if not league.stands_alone:
            return None
        return estimate_for(site, session, bot_ids, league.settings, league.budget_seconds)
    return round((league.games_total - league.games_done) * league.seconds_played / league.games_done, 1)


def brief_of(league: League) -> LeagueBrief:
    settings = league.settings
    return LeagueBrief(
        league.id,
        league.name,
        league.status,
        league.games_done,
        league.games_total,
        settings.rules,
        settings.sets,
        settings.deadline_ms,
        league.hidden,
        taking_entries(league, now()),
        league.closes_at,
        league.ladder_id,
        league.challenge,
        league.created_at,
        league.started_at,
        league.ended_at,
        settings.schedule.format,
        settings.schedule.games,
        settings.schedule.top,
    )
