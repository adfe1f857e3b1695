"""A page of a league's sets, with the seat of each fault."""

from msgspec import Struct
from sqlalchemy import select

from referee.service.paging import Page, Paging
from referee.service.people.access import Actor
from referee.service.results.queries import list_sets
from referee.service.site import Site
from referee.store.models import StoredSet
from referee.store.sets import Brief, read_briefs


class ListedSet(Struct):
    round: int
    games: list[Brief]


def list_games(site: Site, actor: Actor, league_id: int, paging: Paging, bot: str | None) -> Page[ListedSet]:
    page = list_sets(site, actor, league_id, paging, bot)
    query = select(StoredSet.round, StoredSet.games).order_by(StoredSet.id.desc())
    query = query.where(StoredSet.league_id == league_id, StoredSet.key.in_([one.set for one in page.items]))
    with site.database.read() as session:
        return Page(
            [ListedSet(row.round, read_briefs(row.games)) for row in session.execute(query)], page.next
        )
