"""Which leagues a new version came too late for."""

from datetime import timedelta

from msgspec import Struct
from sqlalchemy import Double, or_, select, type_coerce
from sqlalchemy.orm import Session

from referee.store.columns import now
from referee.store.models import Bot, Entry, League, Version

_RECENT = timedelta(hours=1)


class MissedLeague(Struct):
    id: int
    name: str


def missed_leagues(session: Session, version: Version) -> list[MissedLeague]:
    """Those in which its bot plays an earlier version, and those that have just closed without its team."""
    bot, moment = version.bot, now()
    just_closed = League.closes_at.between(moment - _RECENT, moment)
    entries = select(Entry.league_id).where(~Entry.withdrawn)
    too_late = or_(League.started_at.is_not(None), League.closes_at < version.created_at)
    missed = League.id.in_(entries.where(Entry.bot_id == bot.id)) & too_late
    missed &= League.ended_at.is_(None) | just_closed
    if bot.team_id is not None:
        # A league that is made with its bots closes at once, and no other team could have entered it.
        took_entries = type_coerce(League.closes_at, Double) - type_coerce(League.created_at, Double) > 1
        missed |= (
            just_closed & took_entries & League.id.not_in(entries.join(Bot).where(Bot.team_id == bot.team_id))
        )
    query = select(League.id, League.name).where(missed, League.stands_alone, League.status != "cancelled")
    return [MissedLeague(row.id, row.name) for row in session.execute(query.order_by(League.id))]


def warning_of(missed: list[MissedLeague]) -> str | None:
    names = ", ".join(league.name for league in missed)
    return f"The entries had closed, so this version does not play in: {names}." if missed else None
