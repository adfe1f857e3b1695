"""Background threads. A periodic task does one job again and again, and outlasts a database that is away."""

import errno
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from referee.service.site import Site

log = logging.getLogger(__name__)


def storage_trouble(error: BaseException) -> str | None:
    """A sentence for everyone, if this error means that nothing can be stored now."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    words = str(cause).lower()
    if (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or "disk is full" in words
        or "no space" in words
    ):
        return "The server's disk is full. Nothing stored is lost, and play goes on by itself once there is room."
    if isinstance(error, OperationalError | InterfaceError):
        return "The database cannot be used just now. Play goes on by itself when it is back."
    return None


def in_thread(job: Callable[[], Any]) -> Future[Any]:
    """On a daemon thread, because the process would wait for a thread pool before it exits."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class PeriodicTask(threading.Thread):
    def __init__(self, site: Site, job: Callable[[], object], rest: float) -> None:
        super().__init__(daemon=True)
        self._site = site
        self._job = job
        self._rest = rest
        self._poked = threading.Event()
        self._stopping = False
        site.listeners.append(self._poked.set)

    def run(self) -> None:
        while not self._stopping:
            self._poked.clear()
            try:
                self._job()
            except Exception as error:
                if self._stopping:
                    return
                if trouble := storage_trouble(error):
                    self._site.report(trouble)
                else:
                    log.exception("A background job failed, and will be tried again")
                self._poked.wait(1)
            self._poked.wait(self._rest)

    def stop(self) -> None:
        self._stopping = True
        self._poked.set()
