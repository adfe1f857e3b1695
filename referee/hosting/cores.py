"""Gives each table of hosted bots a core of its own. Where tables outnumber cores, they take turns.

A table gives way only between two moves, so that no clock runs while it has no core.
"""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from referee.hosting.core_locks import STALE_SECONDS, CoreLocks, Mark

log = logging.getLogger(__name__)

TURN_SECONDS = 1.0
_POLL_SECONDS = 0.02
_BETWEEN_BATCHES_SECONDS = 1.0


class Cores:
    """What the claims of one referee have in common."""

    def __init__(self, cpus: Iterable[int], lock_folder: Path, turn_seconds: float = TURN_SECONDS) -> None:
        self.cpus = list(cpus)
        self.lock_folder = lock_folder
        self.turn_seconds = turn_seconds
        self.claims: list[CoreClaim] = []
        self.league_left_at = dict.fromkeys(self.cpus, -math.inf)
        self.changed = threading.Condition()


class CoreClaim:
    """One table's place among those that want a core."""

    def __init__(
        self,
        cores: Cores,
        *,
        trial: bool,
        pinned: bool,
        check: Callable[[], None] = lambda: None,
        moved: Callable[[], None] = lambda: None,
    ) -> None:
        """Only a `pinned` table takes turns with other referees' tables too.

        `check` may raise to end a wait. `moved` is called when the table gets another core than it had.
        """
        self.cpu: int | None = None
        self.held = False
        self.check = check
        self._cores, self._trial, self._moved = cores, trial, moved
        self._locks = CoreLocks(cores.lock_folder if pinned else None)
        self._wants: list[int] = []
        self._since = 0.0  # when it got the core, or began to wait for one
        with cores.changed:
            cores.claims.append(self)

    def hold(self) -> None:
        """Wait for a core: first come, first served."""
        if self.held:
            return
        before, changed = self.cpu, self._cores.changed
        with changed:
            self._since = time.monotonic()
            try:
                while not self._take():
                    self.check()
                    if time.monotonic() - self._since > STALE_SECONDS:
                        self._stop_waiting_for_other_referees()
                    changed.wait(_POLL_SECONDS)
            finally:
                self._wants, self._since = [], time.monotonic()
                self._locks.set(Mark.WAITING, [], 0)
        if before not in (None, self.cpu):
            self._moved()

    def release(self) -> None:
        with self._cores.changed:
            self.held = False
            self._renew_marks()
            self._cores.changed.notify_all()

    def turn_is_over(self) -> bool:
        """Whether it has had its turn, and another table waits. Asking also shows that this one is alive."""
        with self._cores.changed:
            self._renew_marks()
            if not self.held or self.cpu is None or time.monotonic() - self._since < self._cores.turn_seconds:
                return False
            wanted_here = any(self.cpu in other._wants for other in self._cores.claims)
            return wanted_here or self._locks.seen(Mark.WAITING, self.cpu)

    def give_way(self) -> None:
        """If its turn is over, let those that wait have theirs."""
        if self.turn_is_over():
            self.release()
        self.hold()

    def close(self) -> None:
        cores = self._cores
        with cores.changed:
            cores.claims.remove(self)
            self._locks.close()
            if self.cpu is not None and not self._trial:
                cores.league_left_at[self.cpu] = time.monotonic()
            cores.changed.notify_all()

    def _take(self) -> bool:
        locks = self._locks
        self._wants = self._choices()
        locks.set(Mark.WAITING, self._wants, self._since)
        for cpu in self._wants:
            if any(other._comes_before(self, cpu) for other in self._cores.claims):
                continue
            if locks.seen(Mark.HOLDING, cpu) or locks.seen(Mark.WAITING, cpu, before=self._since):
                continue
            # Two referees may get here at once. Each marks before it looks again, so they cannot both win.
            locks.set(Mark.HOLDING, [cpu], time.monotonic())
            if not locks.seen(Mark.HOLDING, cpu):
                self.cpu, self.held = cpu, True
                break
        self._renew_marks()
        return self.held

    def _comes_before(self, other: "CoreClaim", cpu: int) -> bool:
        return self.cpu == cpu if self.held else cpu in self._wants and self._since < other._since

    def _choices(self) -> list[int]:
        """The cores at which no league's table is seated, if there are any."""
        cores = self._cores
        seated = {other.cpu for other in cores.claims if other is not self and not other._trial}
        vacant = [cpu for cpu in cores.cpus if cpu not in seated and not self._locks.seen(Mark.SEATED, cpu)]
        if self._trial:
            lately = time.monotonic() - _BETWEEN_BATCHES_SECONDS
            vacant = [cpu for cpu in vacant if cores.league_left_at[cpu] < lately]
            # The first core stays with the leagues, unless it is the only one.
            choices = vacant or cores.cpus[1:] or cores.cpus
            return sorted(choices, key=lambda cpu: (cpu != self.cpu, -cpu))
        # Moving takes a call to Docker for each seat, so a table moves only to have a core to itself.
        if self.cpu is not None and (self.cpu in vacant or not vacant):
            return [self.cpu]
        return vacant or cores.cpus

    def _stop_waiting_for_other_referees(self) -> None:
        held_here = {other.cpu for other in self._cores.claims if other.held}
        if any(cpu not in held_here and self._locks.seen(Mark.HOLDING, cpu) for cpu in self._wants):
            log.warning("Another referee has not given way for a minute, so two tables now share a core")
            self._locks.close()

    def _renew_marks(self) -> None:
        now, own = time.monotonic(), [] if self.cpu is None else [self.cpu]
        self._locks.set(Mark.HOLDING, own if self.held else [], now)
        self._locks.set(Mark.SEATED, [] if self._trial else own, now)


def usable_cpus() -> list[int]:
    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    return allowed or list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    return len(usable_cpus())
