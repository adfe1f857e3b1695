"""Whether a bot may play in a league, and with which version."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from referee.service.bots.versions import BotView, view_of
from referee.service.people.access import Actor, need_sign_in
from referee.service.site import Site
from referee.store.models import Bot, Version


def newest_versions(
    session: Session, bot_ids: Collection[int] | None, until: datetime | None = None, ready: bool = False
) -> dict[int, Version]:
    """For each bot, its newest version that was not rejected, or its newest that is `ready`."""
    newest = select(func.max(Version.id)).group_by(Version.bot_id)
    newest = newest.where(Version.status == "ready" if ready else Version.status != "rejected")
    if bot_ids is not None:
        newest = newest.where(Version.bot_id.in_(bot_ids))
    if until:
        newest = newest.where(Version.created_at <= until)
    return {
        version.bot_id: version for version in session.scalars(select(Version).where(Version.id.in_(newest)))
    }


def obstacle(bot: Bot, version: Version | None, players: int | None) -> str | None:
    """Why a bot cannot play, as far as is known yet. `players` is None before a table size is chosen."""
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
            if not obstacle(version.bot, version, players)
        ]
