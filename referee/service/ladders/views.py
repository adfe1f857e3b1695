"""A ladder, its standings and its bots' histories, as a reader sees them."""

from datetime import datetime

from msgspec import Struct, structs
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from protocol.rules import Rules
from referee.ratings.anchor import Anchor
from referee.report.standings import Facts
from referee.service.bots.versions import find_bot
from referee.service.ladders.history import drift, moved, present_ratings
from referee.service.ladders.pooling import LadderRanking, results_of
from referee.service.ladders.roster import anchor_of, find_ladder, roster_of
from referee.service.paging import Page, Paging, newest_first
from referee.service.people.access import Actor, need_reader
from referee.service.site import Site
from referee.store.models import Bot, Entry, Ladder, League, Version
from referee.store.models.leagues import LadderVersion, Rating


class LadderView(Struct):
    id: int
    name: str
    rules: Rules
    sets: int
    deadline_ms: int
    samples: list[str]
    anchor: Anchor
    entries_per_team: int
    budget_seconds: int | None
    every_seconds: int
    next_at: datetime | None
    """When bots that could not play are next looked at. None while the ladder is stopped."""
    latest: int | None
    """The league of its newest run that has games."""
    placing: list[str]
    """The bots that the runs under way are for."""
    out_of_action: list[str]
    """The bots that were absent or could not be started, and so are nobody's opponent for now."""


class VersionRating(Rating, frozen=True):
    version: int
    submitted_at: datetime
    current: bool


def get_ladder(site: Site, actor: Actor, ladder_id: int) -> LadderView:
    need_reader(site, actor)
    with site.database.read() as session:
        return _view(session, find_ladder(session, ladder_id))


def list_ladders(site: Site, actor: Actor, paging: Paging) -> Page[LadderView]:
    need_reader(site, actor)
    with site.database.read() as session:
        return newest_first(session, select(Ladder), Ladder.id, paging, lambda ladder: _view(session, ladder))


def get_standings(site: Site, actor: Actor, ladder_id: int) -> tuple[LadderRanking, Facts]:
    """A ladder has no seed of its own: each of its runs has one."""
    need_reader(site, actor)
    with site.database.read() as session:
        ladder = find_ladder(session, ladder_id)
    pooled = results_of(site, ladder.id).ranking()
    members = pooled.members.values()
    return pooled, Facts(
        title=ladder.name,
        rules=ladder.settings.rules,
        deadline_ms=ladder.settings.deadline_ms,
        games_done=pooled.ranking.games,
        games_total=pooled.ranking.games,
        seed_hash="",
        seed=None,
        seed_typed=False,
        unisolated=frozenset(member.name for member in members if not member.isolated),
        teams={member.name: member.team for member in members if member.team},
        samples=frozenset(member.name for member in members if member.sample),
    )


def get_history(site: Site, actor: Actor, ladder_id: int, bot: str) -> list[VersionRating]:
    """The versions of one bot that have had a rating, oldest first."""
    need_reader(site, actor)
    with site.database.read() as session:
        ladder, bot_id = find_ladder(session, ladder_id), find_bot(session, bot).id
        ratings = present_ratings(ladder, results_of(site, ladder.id).ranking())
        points = drift(roster_of(session, ladder.id), ratings)
        query = select(LadderVersion).join(Version).where(LadderVersion.ladder_id == ladder.id)
        return [
            VersionRating(
                **structs.asdict(rating),
                version=own.version.number,
                submitted_at=own.version.created_at,
                current=own.current,
            )
            for own in session.scalars(query.where(Version.bot_id == bot_id).order_by(Version.number))
            if (rating := ratings.get(own.version_id) or (own.rating and moved(own.rating, points)))
        ]


def _view(session: Session, ladder: Ladder) -> LadderView:
    runs = League.ladder_id == ladder.id
    under_way = select(League.id).where(runs, League.status.in_(["running", "paused"]))
    placing = select(Bot.name).join(Entry).where(Entry.league_id.in_(under_way), Entry.target_games > 0)
    members = select(Bot.name).join(Version).join(LadderVersion).where(LadderVersion.ladder_id == ladder.id)
    return LadderView(
        id=ladder.id,
        name=ladder.name,
        rules=ladder.settings.rules,
        sets=ladder.settings.sets,
        deadline_ms=ladder.settings.deadline_ms,
        samples=ladder.samples,
        anchor=anchor_of(ladder),
        entries_per_team=ladder.entries_per_team,
        budget_seconds=ladder.budget_seconds,
        every_seconds=ladder.every_seconds,
        next_at=ladder.next_at,
        latest=session.scalar(select(func.max(League.id)).where(runs, League.games_done > 0)),
        placing=sorted({*session.scalars(placing)}),
        out_of_action=sorted(session.scalars(members.where(LadderVersion.out_of_action))),
    )
