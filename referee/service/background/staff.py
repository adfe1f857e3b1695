"""Starts and stops all of a site's background work."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from referee.league.scheduler import Executor, Scheduler
from referee.league.workers import Workers
from referee.service.background.calendar import Calendar
from referee.service.background.chore import Chore
from referee.service.background.cleaner import Cleaner
from referee.service.background.qualifier import Qualifier
from referee.service.background.runner import Runner
from referee.service.site import Site

log = logging.getLogger(__name__)


@contextmanager
def staffed(site: Site, workers: Workers, cluster: Executor | None = None) -> Iterator[None]:
    """With a `cluster`, this machine's workers play only the qualifying games."""
    with closing(workers):
        for cut_off in site.incoming.iterdir():
            shutil.rmtree(cut_off, ignore_errors=True)
        scheduler = site.scheduler = Scheduler(cluster or workers)
        site.clustered = bool(cluster)
        runner, qualifier, calendar = (
            Runner(site, scheduler),
            Qualifier(site, scheduler, workers),
            Calendar(site),
        )
        chores = [
            Chore(site, runner.step, rest=0),
            Chore(site, qualifier.dispatch, rest=2),
            Chore(site, calendar.start_what_is_due, rest=1),
            Chore(site, calendar.update_charts, rest=1),
            Chore(site, Cleaner(site, workers.pool.host).clean, rest=1),
        ]
        if not cluster:
            workers.warm_up()
        for thread in (*chores, threading.Thread(target=calendar.warm_standings, daemon=True)):
            thread.start()
        try:
            yield
        finally:
            qualifier.stopping = True
            for chore in chores:
                chore.stop()
            try:
                runner.stop()
            except Exception as error:
                log.error("The last sets could not be stored, and will be played again: %s", error)
