"""Plays the site's running leagues, on the dispatcher that `pikk league` uses."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from sqlalchemy import and_, or_, select

from referee.execution.dispatcher import Dispatcher
from referee.service.challenges.running_challenge import RunningChallenge
from referee.service.ladders.running_run import RunningRun
from referee.service.leagues.running_league import RunningLeague
from referee.service.periodic_task import in_thread
from referee.service.site import Site
from referee.store.models import League

_LOOK_SECONDS = 1.0

Spawn = Callable[[Callable[[], Any]], Future[Any]]


class Runner:
    """Loading a league and ending it both read all its sets. They go to `spawn`, so that others play on."""

    def __init__(
        self,
        site: Site,
        dispatcher: Dispatcher,
        clock: Callable[[], float] = time.monotonic,
        spawn: Spawn = in_thread,
    ) -> None:
        self._site = site
        self._dispatcher = dispatcher
        self._clock = clock
        self._spawn = spawn
        self._loading: dict[int, Future[RunningLeague]] = {}
        self._leagues: dict[int, RunningLeague] = {}
        self._ending: dict[int, Future[None]] = {}
        self._look_at = 0.0
        self._turn = threading.Lock()
        self._stopped = False
        site.listeners.append(self._on_change)

    def step(self, patience: float = 0.25) -> None:
        with self._turn:
            if self._stopped:
                return
            if self._clock() >= self._look_at:
                self._look_at = self._clock() + _LOOK_SECONDS
                self._follow_database()
            self._dispatcher.step(patience)
            self._for_each_league(self._save)
            self._collect_jobs()

    def stop(self) -> None:
        """Store every set that has ended. Those in play are played again after a restart."""
        self._stopped = True
        self._dispatcher.wake()
        with self._turn:
            self._for_each_league(lambda league: league.save(at_once=True))

    def _on_change(self) -> None:
        self._look_at = 0
        self._dispatcher.wake()

    def _follow_database(self) -> None:
        played_out = and_(League.status == "paused", League.games_done >= League.games_total)
        wanted = or_(League.status == "running", played_out, League.id.in_(self._leagues))
        with self._site.database.read() as session:
            query = select(League.id, League.revision, League.ladder_id, League.challenge)
            revisions = session.execute(query.where(wanted)).all()
        for league_id, revision, ladder_id, challenge in revisions:
            if league := self._leagues.get(league_id):
                league.refresh(revision)
                if league.cancelled:
                    self._call_off(league)
            elif league_id not in self._loading and league_id not in self._ending:
                kind = RunningRun if ladder_id else RunningChallenge if challenge else RunningLeague
                load = partial(kind, self._site, league_id, self._clock)
                self._loading[league_id] = self._start(load)

    def _save(self, league: RunningLeague) -> None:
        over = league.over
        league.save(at_once=over)
        # Saving can bring news of added sets, so this is asked again.
        if over and league.over:
            self._call_off(league)
            del self._leagues[league.id]
            league.saved_for_good.set()
            self._ending[league.id] = self._start(league.end)

    def _collect_jobs(self) -> None:
        """A job that failed raises here, and is started again at the next look at the database."""
        for league_id in [id_ for id_, job in self._ending.items() if job.done()]:
            self._ending.pop(league_id).result()
            self._on_change()
        for league_id in [id_ for id_, job in self._loading.items() if job.done()]:
            league = self._loading.pop(league_id).result()
            self._dispatcher.add(league)
            self._leagues[league_id] = league
            self._on_change()  # it may have been paused or cancelled while it was loading

    def _for_each_league(self, save: Callable[[RunningLeague], None]) -> None:
        """A league whose sets cannot be stored holds back its batches, so every league must get to try."""
        errors = []
        for league in list(self._leagues.values()):
            try:
                save(league)
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _call_off(self, league: RunningLeague) -> None:
        if league in self._dispatcher.leagues:
            self._dispatcher.remove(league)

    def _start(self, job: Callable[[], Any]) -> Future[Any]:
        future = self._spawn(job)
        future.add_done_callback(lambda _: self._dispatcher.wake())
        return future
