"""Deleting a team: its people, tokens, code and logs go, and its finished results stay."""

from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import delete, select, text
from sqlalchemy.orm import Session

from referee.errors import Conflict, NotFound
from referee.hosting.sources import Source
from referee.service.bots.retention import erase_logs, stored_digests
from referee.service.leagues import entries, organising
from referee.service.people import audit
from referee.service.people.access import Actor, key_of, need_organiser, revoke_tokens
from referee.service.people.members import members_by_team
from referee.service.people.roster import names_groups
from referee.service.people.teams import find_team, renew_standings
from referee.service.site import Site
from referee.store.models import Bot, Choice, Entry, League, Member, Team, Version

_ALWAYS = datetime.fromtimestamp(0, UTC)
_ERASED = "Its team was deleted."
_NO_SOURCE = {"url": "http://erased.invalid/", "code": "0" * 64, "image": "0" * 64}


def delete_team(site: Site, actor: Actor, name: str) -> None:
    """Its bots are withdrawn from every league that has not ended. If this is cut short, it can be repeated."""
    need_organiser(actor)
    # First, so that neither the team nor a ladder enters a bot while the others are withdrawn.
    with site.database.write() as session:
        team_id = find_team(session, name).id
        revoke_tokens(session, "team", team_id)
        for bot in session.scalars(select(Bot).where(Bot.team_id == team_id)):
            bot.choices = [Choice(_ALWAYS, retired=True)]
        unfinished = (
            select(League.id, League.challenge, Bot.name)
            .join(Entry, Entry.league_id == League.id)
            .join(Entry.bot)
        )
        entered = session.execute(
            unfinished.where(Bot.team_id == team_id, League.ended_at.is_(None), ~Entry.withdrawn).distinct()
        ).all()
    for league_id, is_challenge, bot_name in entered:
        if is_challenge:
            with suppress(Conflict):  # it has just ended
                organising.cancel(site, actor, league_id)
        else:
            with suppress(NotFound):  # the league has just left it out
                entries.withdraw(site, actor, league_id, bot_name)

    with site.uploads.deleting() as delete_files, site.database.write() as session:
        files = stored_digests(session)
        _erase_rows(session, session.get_one(Team, team_id))
        delete_files(files - stored_digests(session))  # another team may have uploaded the same file
    erase_logs(site)
    if site.database.engine.name == "sqlite":  # its write-ahead log still holds the rows as they were
        with site.database.read() as session:
            session.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))
    site.changed()


def _erase_rows(session: Session, team: Team) -> None:
    with_results = set()
    for entry in session.scalars(select(Entry).join(Entry.bot).where(Bot.team_id == team.id)):
        entry.absent = entry.absent and _ERASED  # it may quote the bot
        if entry.version_id:
            with_results.add(entry.bot_id)
    for bot in session.scalars(select(Bot).where(Bot.team_id == team.id)).all():
        if bot.id not in with_results:
            bot.name, bot.key = f"Deleted bot {bot.id}", _unreachable_key(bot.id)
    for version in session.scalars(select(Version).join(Version.bot).where(Bot.team_id == team.id)):
        source = version.source
        version.source = Source(source.kind, _NO_SOURCE.get(source.kind, source.value))
        version.size, version.reason, version.remark = 0, None, None
        if version.status == "checking":
            version.status = "rejected"
    if not with_results or _named_for_a_person(session, team):
        team.name = f"Deleted team {team.id}"
        renew_standings(session, team.id)
    team.key, team.deleted = _unreachable_key(team.id), True
    session.execute(delete(Member).where(Member.team_id == team.id))
    revoke_tokens(session, "team", team.id)
    audit.erase_team(session, team.id)


def _named_for_a_person(session: Session, team: Team) -> bool:
    members = members_by_team(session, [team.id])[team.id]
    return any(
        key_of(cell) == team.key and not names_groups(heading)
        for member in members
        for heading, cell in member.cells.items()
        if heading != member.team_column or len(members) == 1
    )


def _unreachable_key(row_id: int) -> str:
    """No name's key holds a tab, so nothing finds this row by name, and its old name is free."""
    return f"deleted\t{row_id}"
