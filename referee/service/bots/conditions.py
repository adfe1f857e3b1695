"""The deadlines and table sizes that this site's bots must be able to play with."""

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from protocol.rules import Rules
from referee.league.settings import Settings
from referee.store.models import Ladder, League


class Contest(Struct):
    name: str
    settings: Settings


def contests_ahead(session: Session) -> list[Contest]:
    """The open leagues, and the ladders that are not stopped."""
    leagues = select(League.name, League.settings).where(League.status == "open", League.stands_alone)
    ladders = select(Ladder.name, Ladder.settings).where(Ladder.next_at.is_not(None))
    return [Contest(*row) for query in (leagues, ladders) for row in session.execute(query)]


def table_sizes_in_use(session: Session) -> set[int]:
    """With no contest ahead, that of the newest league, or else the usual four."""
    newest = session.scalar(
        select(League.settings).where(League.stands_alone).order_by(League.id.desc()).limit(1)
    )
    ahead = {contest.settings.rules.players for contest in contests_ahead(session)}
    return ahead or {(newest.rules if newest else Rules()).players}
