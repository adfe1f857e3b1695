"""What happens at a set time: entries close, and leagues start."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy import select

from referee.errors import Conflict
from referee.service.challenges.challenging import start_waiting_challenges
from referee.service.leagues.lineup import close_and_start
from referee.service.leagues.transitions import transition
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import League


def start_what_is_due(site: Site, clock: Callable[[], datetime] = now) -> None:
    start_waiting_challenges(site, clock())
    with site.database.read() as session:
        closed = session.scalars(
            select(League.id).where(League.status == "open", League.closes_at <= clock())
        ).all()
    if [league_id for league_id in closed if _start(site, league_id, clock())]:
        site.changed()


def _start(site: Site, league_id: int, moment: datetime) -> bool:
    with site.database.write() as session:
        league = session.get_one(League, league_id)
        try:
            return league.status == "open" and close_and_start(site, session, league, moment)
        except Conflict as conflict:
            league.note = f"It could not start. {conflict}"
            if league.ladder_id:  # a run that an earlier release left open
                transition(league, "cancelled", moment)
            return False
