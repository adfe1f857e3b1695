"""Whether a bot may play in a league, and with which version."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Text, func, select, tuple_, type_coerce
from sqlalchemy.orm import Session, aliased

from referee.service.bots.versions import BotView, view_of
from referee.service.people.access import Actor, need_sign_in
from referee.service.site import Site
from referee.store.models import Bot, Version


def newest_versions(
    session: Session, bot_ids: Collection[int] | None, until: datetime | None = None, ready: bool = False
) -> dict[int, Version]:
    """The version that each bot plays with, as things stood at `until`. A retired bot has none.

    That is the version that its team chose, or else its newest that was not rejected, or that is `ready`.
    """
    fit = [Version.status == "ready" if ready else Version.status != "rejected", ~stand_in(until)]
    if bot_ids is not None:
        fit.append(Version.bot_id.in_(bot_ids))
    if until:
        fit.append(Version.created_at <= until)
    newest = select(func.max(Version.id)).where(*fit).group_by(Version.bot_id)
    found = {one.bot_id: one for one in session.scalars(select(Version).where(Version.id.in_(newest)))}
    chosen = []
    for bot_id, version in list(found.items()):
        choice = version.bot.choice(until)
        if choice.retired:
            del found[bot_id]
        elif choice.version:
            chosen.append((bot_id, choice.version))
    if chosen:
        held = select(Version).where(*fit, tuple_(Version.bot_id, Version.number).in_(chosen))
        found |= {version.bot_id: version for version in session.scalars(held)}
    return found


def playing_versions(site: Site, names: Collection[str]) -> dict[str, int]:
    """The number of the ready version that each of these bots would play with now."""
    with site.database.read() as session:
        ids = session.scalars(select(Bot.id).where(Bot.name.in_(names))).all()
        return {one.bot.name: one.number for one in newest_versions(session, ids, ready=True).values()}


def retired_bots(session: Session) -> list[int]:
    rows = session.execute(select(Bot.id, Bot.choices).where(Bot.choices.is_not(None)))
    return [bot_id for bot_id, choices in rows if choices and choices[-1].retired]


def is_teams_copy(version: Version) -> bool:
    """A copy of a sample bot that a team submitted, to try the site. Only the organiser can enter it."""
    return version.source.kind == "sample" and not version.by_organiser


def is_stand_in(session: Session, version: Version) -> bool:
    return bool(session.scalar(select(Version.id).where(Version.id == version.id, stand_in(None))))


def stand_in(until: datetime | None) -> ColumnElement[bool]:
    """A team's copy of a sample bot, beside versions of its own. It must not take their place in an entry."""
    other = aliased(Version)
    own = select(other.id).where(other.bot_id == Version.bot_id, ~_is_sample(other.source))
    if until:
        own = own.where(other.created_at <= until)
    return _is_sample(Version.source) & ~Version.by_organiser & own.exists()


def _is_sample(source: Any) -> ColumnElement[bool]:
    return type_coerce(source, Text).startswith('{"kind":"sample"')


def obstacle(bot: Bot, version: Version | None, players: int | None) -> str | None:
    """Why a bot cannot play, as far as is known yet. `players` is None before a table size is chosen."""
    if not version and bot.choice().retired:
        return f"The bot {bot.name} is retired."
    if not version:
        return f"The bot {bot.name} has no version that passed its qualifying game."
    if players and version.info and players not in version.info.players:
        return f"The bot {bot.name} cannot play with {players} players."
    return None


def eligible_bots(
    site: Site, actor: Actor, players: int | None = None, until: datetime | None = None
) -> list[BotView]:
    """The bots that this person could enter, by name, each as the version that would play."""
    need_sign_in(actor)
    with site.database.read() as session:
        own = select(Bot.id).where(Bot.team_id == actor.team_id)
        versions = newest_versions(session, None if actor.organiser else session.scalars(own).all(), until)
        return [
            view_of(version, actor)
            for version in sorted(versions.values(), key=lambda version: version.bot.key)
            if not obstacle(version.bot, version, players) and (actor.organiser or not is_teams_copy(version))
        ]
