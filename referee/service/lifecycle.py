"""Starts and stops all of a site's background work."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from referee.execution.dispatcher import Dispatcher
from referee.execution.executor import Executor
from referee.execution.local_executor import LocalExecutor
from referee.service.bots.cleaner import Cleaner
from referee.service.bots.qualifier import Qualifier
from referee.service.ladders.runs import tend_ladders
from referee.service.leagues.calendar import start_what_is_due
from referee.service.leagues.runner import Runner
from referee.service.periodic_task import PeriodicTask
from referee.service.results.derived import ResultsUpdater, finish_recounts, warm_standings
from referee.service.site import Site

log = logging.getLogger(__name__)


@contextmanager
def background_work(site: Site, workers: LocalExecutor, cluster: Executor | None = None) -> Iterator[None]:
    """With a `cluster`, this machine's workers play only the qualifying games."""
    with closing(workers):
        site.uploads.clear_incoming()
        finish_recounts(site)
        dispatcher = site.dispatcher = Dispatcher(cluster or workers)
        site.clustered = bool(cluster)
        runner = Runner(site, dispatcher)
        qualifier = Qualifier(site, dispatcher, workers.machine)
        tasks = [
            PeriodicTask(site, runner.step, rest=0),
            PeriodicTask(site, qualifier.dispatch, rest=2),
            PeriodicTask(site, partial(start_what_is_due, site), rest=1),
            PeriodicTask(site, partial(tend_ladders, site), rest=1),
            PeriodicTask(site, ResultsUpdater(site).update, rest=1),
            PeriodicTask(site, Cleaner(site, workers.machine).clean, rest=1),
        ]
        if not cluster:
            workers.warm_up()
        for thread in (*tasks, threading.Thread(target=warm_standings, args=[site], daemon=True)):
            thread.start()
        try:
            yield
        finally:
            qualifier.stopping = True
            for task in tasks:
                task.stop()
            try:
                runner.stop()
            except Exception as error:
                log.error("The last sets could not be stored, and will be played again: %s", error)
