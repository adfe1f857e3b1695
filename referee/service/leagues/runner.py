"""Plays the site's running leagues, on the dispatcher that `pikk league` uses."""

import threading
import time

from sqlalchemy import or_, select

from referee.execution.dispatcher import Dispatcher
from referee.service.leagues.running_league import RunningLeague
from referee.service.site import Site
from referee.store.models import League

_LOOK_SECONDS = 1.0


class Runner:
    def __init__(self, site: Site, dispatcher: Dispatcher) -> None:
        self._site = site
        self._dispatcher = dispatcher
        self._leagues: dict[int, RunningLeague] = {}
        self._look_at = 0.0
        self._turn = threading.Lock()
        self._stopped = False
        site.listeners.append(self._on_change)

    def step(self) -> None:
        with self._turn:
            if self._stopped:
                return
            if time.monotonic() >= self._look_at:
                self._look_at = time.monotonic() + _LOOK_SECONDS
                self._follow_database()
            self._dispatcher.step()
            for league_id, league in list(self._leagues.items()):
                if league.save():
                    self._dispatcher.remove(self._leagues.pop(league_id).running)

    def stop(self) -> None:
        """Store every set that has ended. Those in play are played again after a restart."""
        self._stopped = True
        self._dispatcher.wake()
        with self._turn:
            for league in self._leagues.values():
                league.save(at_once=True)

    def _on_change(self) -> None:
        self._look_at = 0
        self._dispatcher.wake()

    def _follow_database(self) -> None:
        query = select(League.id, League.status, League.revision)
        with self._site.database.read() as session:
            rows = session.execute(
                query.where(or_(League.status == "running", League.id.in_(self._leagues)))
            ).all()
        for league_id, status, revision in rows:
            if league_id not in self._leagues:
                self._leagues[league_id] = RunningLeague(self._site, league_id)
                self._dispatcher.add(self._leagues[league_id].running)
            elif status in ("running", "paused"):
                self._leagues[league_id].refresh(revision)
            else:
                self._dispatcher.remove(self._leagues.pop(league_id).running)
