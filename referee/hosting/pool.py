"""Keeps crews warm between batches, within a memory budget. One pool serves all of a machine's workers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from msgspec import Struct

from referee.errors import RefereeFailure
from referee.hosting.crew import Crew, Terms
from referee.hosting.instance import Instance
from referee.hosting.keeper import Keeper
from referee.hosting.log import CappedLog, log_path
from referee.hosting.process import LocalProcess
from referee.hosting.sources import Source


class Booking(Struct, frozen=True):
    """A crew serves only the booking that it was started for: two leagues may have the same deals."""

    league: str
    log_name: str
    source: Source
    terms: Terms


@dataclass(eq=False)
class Lease:
    booking: Booking
    crew: Crew
    memory: int = 0
    spoiled: bool = False
    """Set when the crew has seen cards that will be dealt again."""


class Pool:
    def __init__(self, logs: Path, budget: int | None = None) -> None:
        self.budget = budget or psutil.virtual_memory().total // 2
        self._log_folder = logs
        self._logs: dict[str, CappedLog] = {}
        self.keeper = Keeper()
        self._idle: list[Lease] = []  # least recently used first
        self._lock = threading.Lock()
        self._closed = False

    @contextmanager
    def lease(self, booking: Booking) -> Iterator[Lease]:
        """A crew that is up, for one table alone. Raises BotDown if the bot does not start."""
        with self._lock:
            lease = next((idle for idle in reversed(self._idle) if idle.booking == booking), None)
            if lease:
                self._idle.remove(lease)
        lease = lease or Lease(booking, Crew(lambda: self._launch(booking), booking.terms))
        try:
            lease.crew.fill()
            yield lease
        except BaseException:
            lease.spoiled = True
            raise
        finally:
            self._take_back(lease)

    def retire(self, league: str) -> None:
        """Stop the idle crews of a league that is over."""
        with self._lock:
            leaving = [idle for idle in self._idle if idle.booking.league == league]
            self._idle = [idle for idle in self._idle if idle.booking.league != league]
        for lease in leaving:
            self._stop(lease)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._idle.clear()
        self.keeper.close()
        for log in list(self._logs.values()):
            log.flush()

    def _launch(self, booking: Booking) -> Instance:
        with self._lock:
            if self._closed:
                raise RefereeFailure("The referee is stopping.")
            name = booking.log_name
            if name not in self._logs:
                self._logs[name] = CappedLog(log_path(self._log_folder, name))
            return LocalProcess(booking.source, self._logs[name], self.keeper)

    def _take_back(self, lease: Lease) -> None:
        if self._closed:
            return
        if lease.spoiled or not lease.crew.reusable:
            self._stop(lease)
            return
        lease.memory = lease.memory or lease.crew.memory()
        leaving = []
        with self._lock:
            self._idle.append(lease)
            while sum(idle.memory for idle in self._idle) > self.budget:
                leaving.append(self._idle.pop(0))
        for evicted in leaving:
            self._stop(evicted)

    def _stop(self, lease: Lease) -> None:
        lease.crew.stop()
        if log := self._logs.get(lease.booking.log_name):
            log.flush()
