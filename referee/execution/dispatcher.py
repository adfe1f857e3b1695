"""Sends the leagues' batches to an executor. It shares the workers among leagues, and each URL among batches."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from referee.execution.executor import Executor
from referee.hosting.sources import Source
from referee.league.batch import Batch, Need, Outcome, PlayedSet
from referee.league.batch_size import BATCH_SECONDS, Capacity
from referee.league.planner import Planner


@dataclass(eq=False)
class ActiveLeague:
    planner: Planner
    store: Callable[[PlayedSet], None]
    held: bool = False
    """No new batch is sent, and those that are out finish."""
    stopping: bool = False
    """No new batch is sent, and those that are out end with the sets that are in play."""
    batches: int = 0
    seconds_used: float = 0

    @property
    def may_send(self) -> bool:
        return not (self.held or self.stopping)


@dataclass
class _Dispatched:
    batch: Batch
    league: ActiveLeague
    sent_at: float
    winding_down: bool = False


class Dispatcher:
    """All but `wake` and `share_of` must be called from one thread."""

    def __init__(self, executor: Executor, clock: Callable[[], float] = time.monotonic) -> None:
        self.executor = executor
        self.leagues: list[ActiveLeague] = []
        self.counts: Counter[str] = Counter()
        self._clock = clock
        self._out: dict[str, _Dispatched] = {}
        self._reports: queue.SimpleQueue[tuple[str, PlayedSet | Outcome] | None] = queue.SimpleQueue()
        self._reserved: Counter[str] = Counter()
        """The requests that may be open at each URL."""
        self._wanted: Counter[str] = Counter()
        self._shares_changed = threading.Condition()

    @property
    def busy(self) -> bool:
        return bool(self._out)

    def add(self, league: ActiveLeague) -> None:
        plan = league.planner.plan
        league.planner.arrange(self.executor.plan_memory(plan.entrants, plan.conditions))
        league.seconds_used = min((other.seconds_used for other in self.leagues), default=0)
        self.leagues.append(league)

    def remove(self, league: ActiveLeague) -> None:
        """Call off whatever of this league is still out."""
        self.leagues.remove(league)
        for out in self._out.values():
            if out.league is league:
                self.executor.cancel(out.batch.id)
        self.executor.retire(league.planner.plan.key)

    def wake(self) -> None:
        """End the wait in `step`."""
        self._reports.put(None)

    @contextmanager
    def share_of(self, source: Source) -> Iterator[None]:
        """One share of a URL's `concurrency` for another thread, ahead of every league."""
        endpoint = source.endpoint

        def free() -> bool:
            remote = (e for out in self._out.values() for e in out.batch.entrants if not e.source.hosted)
            limit = min((e.info.concurrency for e in remote if e.source.endpoint == endpoint), default=1)
            return self._reserved[endpoint] < limit

        with self._shares_changed:
            self._wanted[endpoint] += 1
            self._shares_changed.wait_for(free)
            self._wanted -= Counter([endpoint])
            self._reserved[endpoint] += 1
        try:
            yield
        finally:
            with self._shares_changed:
                self._reserved -= Counter([endpoint])
                self._shares_changed.notify_all()
            self.wake()

    def step(self, patience: float = 0.25) -> None:
        """Send out what can be played, then deal with what has come back."""
        # `complete` has a format choose its next pairings, which may be slow, so it is asked outside the lock.
        waiting = [league for league in self.leagues if league.may_send and not league.planner.complete]
        while self._send_one(waiting):
            pass
        self._wind_down(waiting)
        with suppress(queue.Empty):
            self._receive(self._reports.get(timeout=patience))
        for _ in range(self._reports.qsize()):
            self._receive(self._reports.get())

    def _send_one(self, waiting: list[ActiveLeague]) -> bool:
        executor = self.executor
        offers = next((need for need in reversed(Need) if executor.can_take(need)), None)
        if offers is None:
            return False
        slots, now = max(1, executor.slots), self._clock()
        with self._shares_changed:
            capacity = Capacity(slots, offers, self._reserved + self._wanted)
            for league in sorted(waiting, key=lambda league: (league.batches, league.seconds_used)):
                if batch := league.planner.next_batch(capacity, now):
                    self._out[batch.id] = _Dispatched(batch, league, now)
                    self._reserved += _shares(batch)
                    break
            else:
                return False
        league.batches += 1
        executor.submit(batch, lambda report: self._reports.put((batch.id, report)))
        return True

    def _wind_down(self, waiting: list[ActiveLeague]) -> None:
        """End the batches that are no longer wanted, and the long ones while another league has no table."""
        starved = any(not league.batches and not league.planner.paused for league in waiting)
        for out in self._out.values():
            long = starved and self._clock() - out.sent_at > 2 * BATCH_SECONDS
            if not out.winding_down and (
                long or out.league.stopping or not out.league.planner.wants(out.batch)
            ):
                out.winding_down = True
                self.executor.wind_down(out.batch.id)

    def _receive(self, item: tuple[str, PlayedSet | Outcome] | None) -> None:
        if not item:
            return
        batch_id, report = item
        batch, league = self._out[batch_id].batch, self._out[batch_id].league
        if isinstance(report, Outcome):
            with self._shares_changed:
                del self._out[batch_id]
                self._reserved -= _shares(batch)
                self._shares_changed.notify_all()
            self.counts["failed" if report.failure else "played" if report.seconds else "cut_short"] += 1
            league.batches -= 1
            league.seconds_used += report.seconds
            league.planner.close(batch, report, self._clock())
        elif league.planner.accept(batch, report):
            self.counts["sets"] += 1
            league.store(report)


def _shares(batch: Batch) -> Counter[str]:
    return Counter({e.source.endpoint: batch.tables for e in batch.entrants if not e.source.hosted})
