"""Brings up to date what is stored beside a league's sets: its history, places and, if need be, statistics."""

import logging
import time
from collections.abc import Callable
from functools import partial

from sqlalchemy import select

from referee.service.leagues.lineup import entries_of
from referee.service.periodic_task import in_thread
from referee.service.results.rating_history import rating_history
from referee.service.site import Site
from referee.store.counts import Lineup, lineup_of
from referee.store.models import League
from referee.store.sets import Recount

log = logging.getLogger(__name__)

_CORE_SHARE = 0.02
"""The share of one core's time that the results of leagues in play may take."""


def update_results(site: Site, league_id: int) -> None:
    """This reads every set of the league, so it takes the database's write lock only for the last step."""
    with site.rankings.updating[league_id]:
        while True:
            with site.database.read() as session:
                # In this order, so that a change between the reads is noticed when the results are stored.
                lineup = lineup_of(session, league_id)
                if not (league := session.get(League, league_id)):
                    return
                known = dict(league.history)
            current = _update_ratings(site, league, lineup, known)
            if current and (not league.needs_recount or _recount(site, league_id, lineup)):
                return


def _update_ratings(site: Site, league: League, lineup: Lineup, known: dict[int, dict[str, float]]) -> bool:
    """False if the lineup changed meanwhile."""
    history = rating_history(site, league, lineup.withdrawn, known)
    rows = {row.name: row for row in site.rankings.of(league, exact=True).standings.standings}
    with site.database.write() as session:
        if lineup_of(session, league.id) != lineup:
            return False
        session.get_one(League, league.id).history = history
        for entry in entries_of(session, league.id):
            row = rows.get(entry.name)
            entry.rank, entry.elo = (row.rank, row.elo) if row else (None, None)
    return True


def _recount(site: Site, league_id: int, lineup: Lineup) -> bool:
    """False if the lineup changed meanwhile."""
    recount = Recount(site.database, league_id, lineup.withdrawn)
    recount.catch_up()
    with site.database.write() as session:
        if lineup_of(session, league_id) != lineup:
            return False
        recount.store(session)
        session.get_one(League, league_id).needs_recount = False
    return True


def wait_for_recount(site: Site, league_id: int, patience: float) -> bool:
    """Whether the league's results are up to date within this many seconds. If not, the work goes on."""
    deadline, started = time.monotonic() + patience, False
    while True:
        with site.database.read() as session:
            if not session.scalar(select(League.needs_recount).where(League.id == league_id)):
                return True
        if not started and not site.rankings.updating[league_id].locked():
            in_thread(partial(update_results, site, league_id))  # if it fails, `ResultsUpdater` tries again
            started = True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)


def finish_recounts(site: Site) -> None:
    """Those that a migration asked for, or that a crash or a full disk cut short."""
    with site.database.read() as session:
        waiting = session.scalars(select(League.id).where(League.needs_recount)).all()
    for league_id in waiting:
        if not site.rankings.updating[league_id].locked():
            log.info("A league's results are being worked out again", extra={"league": league_id})
            update_results(site, league_id)


def warm_standings(site: Site) -> None:
    """After a restart, read the newest leagues before anyone asks for them."""
    with site.database.read() as session:
        leagues = session.scalars(select(League).order_by(League.id.desc()).limit(4)).all()
    for league in leagues:
        site.rankings.of(league)


class ResultsUpdater:
    """Keeps the results of the leagues in play up to date."""

    def __init__(self, site: Site, clock: Callable[[], float] = time.monotonic) -> None:
        self._site = site
        self._clock = clock
        self._games_seen: dict[int, int] = {}
        self._next_at = 0.0

    def update(self) -> None:
        finish_recounts(self._site)
        began = self._clock()
        if began < self._next_at:
            return
        query = select(League.id, League.games_done).where(League.status.in_(["running", "paused"]))
        with self._site.database.read() as session:
            games = session.execute(query).all()
        for league_id, done in games:
            busy = self._site.rankings.updating[league_id].locked()
            if done != self._games_seen.get(league_id, 0) and not busy:
                update_results(self._site, league_id)
                self._games_seen[league_id] = done
        self._next_at = began + max(1, (self._clock() - began) / _CORE_SHARE)
