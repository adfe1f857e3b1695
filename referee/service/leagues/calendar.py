"""What happens at a set time: entries close, ladders run, and charts catch up."""

import time

from sqlalchemy import select

from referee.errors import Conflict
from referee.service.leagues.ladders import due_ladders, open_run
from referee.service.leagues.lineup import start_if_checked
from referee.service.results.rating_history import update_history
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import League

_CHART_SHARE = 0.02
"""Of one core's time."""


class Calendar:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._charted: dict[int, int] = {}
        self._chart_at = 0.0

    def start_what_is_due(self) -> None:
        database = self._site.database
        with database.read() as session:
            ladders = due_ladders(session)
        for ladder_id in ladders:
            with database.write() as session:
                open_run(session, ladder_id)
        with database.read() as session:
            closed = session.scalars(
                select(League.id).where(League.status == "open", League.closes_at <= now())
            ).all()
        if [league_id for league_id in closed if self._start(league_id)]:
            self._site.changed()

    def update_charts(self) -> None:
        began = time.monotonic()
        if began < self._chart_at:
            return
        query = select(League.id, League.games_done)
        with self._site.database.read() as session:
            live = League.status.in_(["running", "paused"])
            current = dict(session.execute(query.where(live | League.id.in_(self._charted))).tuples().all())
            still_live = set(session.scalars(select(League.id).where(live)))
        for league_id, games in current.items():
            if games != self._charted.get(league_id, 0):
                update_history(self._site, league_id)
        self._charted = {league_id: current[league_id] for league_id in still_live & current.keys()}
        self._chart_at = began + max(1, (time.monotonic() - began) / _CHART_SHARE)

    def warm_standings(self) -> None:
        """After a restart, read the newest leagues before anyone asks for them."""
        with self._site.database.read() as session:
            leagues = session.scalars(select(League).order_by(League.id.desc()).limit(4)).all()
        for league in leagues:
            self._site.rankings.of(league)

    def _start(self, league_id: int) -> bool:
        with self._site.database.write() as session:
            league = session.get_one(League, league_id)
            try:
                return league.status == "open" and start_if_checked(session, league)
            except Conflict as conflict:
                league.note = f"It could not start. {conflict}"
                if league.ladder_id:
                    league.status, league.ended_at = "cancelled", now()
                return False
