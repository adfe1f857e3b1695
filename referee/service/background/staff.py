"""Starts and stops all of a site's background work."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import filelock

from referee.errors import BadInput
from referee.league.scheduler import Scheduler
from referee.league.workers import Workers
from referee.service.background.calendar import Calendar
from referee.service.background.chore import Chore
from referee.service.background.cleaner import Cleaner
from referee.service.background.qualifier import Qualifier
from referee.service.background.runner import Runner
from referee.service.site import Site

log = logging.getLogger(__name__)


@contextmanager
def sole_use(site: Site) -> Iterator[None]:
    """Two schedulers would play every set twice."""
    lock = filelock.FileLock(site.folder / ".lock", timeout=2)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise BadInput(
            f"Another pikk serve is using {site.folder}: stop it, or choose another --data."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def staffed(site: Site, workers: Workers) -> Iterator[None]:
    with closing(workers):
        for cut_off in site.incoming.iterdir():
            shutil.rmtree(cut_off, ignore_errors=True)
        scheduler = Scheduler(workers)
        site.capacity = lambda: (scheduler.executor.slots, scheduler.executor.hosted_slots)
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
