"""Gives each table of hosted bots a core of its own, and lends one to a qualifying game at once."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass(eq=False)
class Core:
    cpu: int
    claimed: bool = False
    borrowed: bool = False
    worker: psutil.Process | None = None

    def obey(self) -> None:
        """A table whose core is borrowed stands still. Its clock forgives that, like any other pause."""
        if self.worker:
            with suppress(psutil.Error):
                self.worker.suspend() if self.borrowed else self.worker.resume()


class Cores:
    def __init__(self, cpus: Iterable[int]) -> None:
        self._cores = [Core(cpu) for cpu in cpus]
        self._tables = 0
        self._changed = threading.Condition()

    @contextmanager
    def claim(self) -> Iterator[Core]:
        with self._changed:
            self._tables += 1
            free = self._changed.wait_for(
                lambda: [c for c in self._cores if not c.claimed and not c.borrowed]
            )
            core = free[0]
            core.claimed = True
        try:
            yield core
        finally:
            with self._changed:
                core.claimed = False
                self._tables -= 1
                self._changed.notify_all()

    @contextmanager
    def driven_by(self, core: Core | None, pid: int) -> Iterator[None]:
        """Name the worker process that runs the table on this core."""
        if core is None:
            yield
            return
        worker = psutil.Process(pid)
        with self._changed:
            core.worker = worker
            core.obey()
        try:
            yield
        finally:
            with self._changed, suppress(psutil.Error):
                core.worker = None
                worker.resume()

    @contextmanager
    def borrow(self) -> Iterator[Core]:
        with self._changed:
            lendable = self._changed.wait_for(self._lendable)
            core = min(reversed(lendable), key=lambda core: core.claimed)
            core.borrowed = True
            core.obey()
        try:
            yield core
        finally:
            with self._changed:
                core.borrowed = False
                core.obey()
                self._changed.notify_all()

    def _lendable(self) -> list[Core]:
        """While there are tables to play, they keep one core, unless it is the only one."""
        unborrowed = [core for core in self._cores if not core.borrowed]
        return [] if self._tables and len(unborrowed) == 1 < len(self._cores) else unborrowed


def usable_cpus() -> list[int]:
    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    return allowed or list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    return len(usable_cpus())
