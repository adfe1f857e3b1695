"""Which uploads are still needed, on the disk and in the engine, and what they count against a quota."""

import re

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from referee.hosting.fault_file import fault_path
from referee.hosting.log import log_path
from referee.hosting.sources import Source
from referee.service.bots.versions import log_name
from referee.service.leagues.eligibility import newest_versions, stand_in
from referee.service.leagues.lineup import entries_of
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, Team, Version


def charges(session: Session, team_id: int | None) -> dict[str, int]:
    """The bytes that each of a team's files counts. One that two versions share counts once."""
    query = select(Version.source, Version.size).join(Bot).where(Bot.team_id == team_id, Version.size > 0)
    return {source.value: size for source, size in session.execute(query)}


def wanted_sources(site: Site) -> set[Source]:
    """Those that may play soon, whose images should stay in the engine."""
    with site.database.read() as session:
        wanted = _current(session)
        return {source for id_, source in _stored(session).items() if id_ in wanted}


def free_uploads(site: Site) -> None:
    """Delete the images that can never play again.

    A file that the database does not know is never deleted: the database may be an old backup, or another site's.
    """
    with site.uploads.deleting() as delete, site.database.write() as session:
        # A finished league can be given more sets, unless it is a ladder's run or a challenge.
        in_leagues = select(Entry.version_id).join(League).where(League.stands_alone)
        needed = _current(session) | {*session.scalars(in_leagues.distinct())}
        kept, spent = set(), set()
        for id_, source in _stored(session).items():
            if id_ in needed or source.kind == "code":
                kept.add(source.value)
            else:
                spent.add(source.value)
                session.get_one(Version, id_).size = 0
        delete(spent - kept)  # before the commit, so that a crash leaves the rest for the next cleaning


def stored_digests(session: Session) -> set[str]:
    return {source.value for source in _stored(session).values()}


def erase_logs(site: Site) -> None:
    """Those of deleted teams. A bot that was in play at the deletion may have written its log again."""
    query = select(Version).join(Version.bot).join(Bot.team).where(Team.deleted)
    with site.database.read() as session:
        for version in session.scalars(query):
            log = log_path(site.logs, log_name(version))
            log.unlink(missing_ok=True)
            fault_path(log).unlink(missing_ok=True)


def unknown_uploads(site: Site) -> set[str]:
    with site.database.read() as session:
        return site.uploads.digests() - stored_digests(session)


def set_aside_unknown_logs(site: Site) -> None:
    """An older database gives out the same version ids again, and their logs belong to other teams."""
    with site.database.read() as session:
        last = session.scalar(select(func.max(Version.id))) or 0
    for path in list(site.logs.glob("version-*")):
        if (named := re.match(r"version-(\d+)", path.name)) and int(named[1]) > last:
            path.rename(path.with_name(f"unknown-{now():%Y%m%d%H%M%S}-{path.name}"))


def _stored(session: Session) -> dict[int, Source]:
    rows = session.execute(select(Version.id, Version.source).where(Version.size > 0))
    return {row.id: row.source for row in rows}


def _current(session: Session) -> set[int | None]:
    """The ids of the versions that are being checked, are their bots' newest or chosen, or have a league to finish."""
    ready = select(func.max(Version.id)).where(Version.status == "ready", ~stand_in(None))
    newest = ready.group_by(Version.bot_id)
    playing = select(Entry.version_id).join(League).where(League.ended_at.is_(None))
    current = or_(Version.status == "checking", Version.id.in_(newest), Version.id.in_(playing))
    ids: set[int | None] = {*session.scalars(select(Version.id).where(current))}
    for bot in session.scalars(select(Bot).where(Bot.choices.is_not(None))):
        if number := bot.choice().version:
            ids.add(
                session.scalar(select(Version.id).where(Version.bot_id == bot.id, Version.number == number))
            )
    for league in session.scalars(select(League).where(League.status == "open", League.closes_at <= now())):
        bots = [entry.bot_id for entry in entries_of(session, league.id)]
        ids |= {
            version.id for version in newest_versions(session, bots, league.closes_at, ready=True).values()
        }
    return ids
