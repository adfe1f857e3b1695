"""What the home page tells at a glance: the next deadline, and who leads each ladder."""

from msgspec import Struct
from sqlalchemy import select

from referee.ratings.standings import Standing
from referee.service.ladders.views import get_standings
from referee.service.leagues.views import LeagueBrief, brief_of
from referee.service.people.access import Actor, need_reader
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import League

LEADERS = 5


class Leader(Struct):
    row: Standing
    team: str | None
    ours: bool


def next_to_close(site: Site, actor: Actor) -> LeagueBrief | None:
    need_reader(site, actor)
    query = select(League).where(
        League.status == "open", League.ladder_id.is_(None), League.closes_at > now()
    )
    with site.database.read() as session:
        league = session.scalar(query.order_by(League.closes_at).limit(1))
        return brief_of(league) if league else None


def ladder_leaders(site: Site, actor: Actor, ladder_id: int) -> list[Leader]:
    """The first few of a ladder, and the reader's own bots wherever they stand."""
    pooled, _ = get_standings(site, actor, ladder_id)
    members = {member.name: member for member in pooled.members.values()}
    leaders = []
    for index, row in enumerate(pooled.ranking.standings.standings):
        member = members[row.name]
        ours = member.team_id is not None and member.team_id == actor.team_id
        if row.pool == 1 and not row.provisional and (index < LEADERS or ours):
            leaders.append(Leader(row, member.team, ours))
    return leaders
