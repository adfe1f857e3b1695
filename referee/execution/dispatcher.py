"""The one dispatcher. It shares the workers among leagues, and each URL's `concurrency` among batches."""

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
from referee.league.planner import Capacity, Planner


@dataclass(eq=False)
class ActiveLeague:
    planner: Planner
    store: Callable[[PlayedSet], None]
    held: bool = False
    """No new batch is sent, and those that are out finish."""
    batches: int = 0
    seconds_used: float = 0


class Dispatcher:
    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.leagues: list[ActiveLeague] = []
        self.counts: Counter[str] = Counter()
        self._out: dict[str, tuple[Batch, ActiveLeague]] = {}
        self._reserved: Counter[str] = Counter()
        self._news: queue.SimpleQueue[tuple[str, PlayedSet | Outcome] | None] = queue.SimpleQueue()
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
        for batch, owner in self._out.values():
            if owner is league:
                self.executor.cancel(batch.id)
        self.executor.retire(league.planner.plan.key)

    def wake(self) -> None:
        """End the wait in `step`. Any thread may call this."""
        self._news.put(None)

    @contextmanager
    def share_of(self, source: Source) -> Iterator[None]:
        """One share of a URL's `concurrency` for another thread, ahead of every league."""
        endpoint = source.endpoint

        def free() -> bool:
            entrants = (e for batch, _ in self._out.values() for e in batch.entrants if not e.source.hosted)
            limit = min((e.info.concurrency for e in entrants if e.source.endpoint == endpoint), default=1)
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
        with self._shares_changed:
            while self._send_one():
                pass
        with suppress(queue.Empty):
            self._receive(self._news.get(timeout=patience))
        for _ in range(self._news.qsize()):
            self._receive(self._news.get())

    def _send_one(self) -> bool:
        executor = self.executor
        offers = next((need for need in reversed(Need) if executor.can_take(need)), None)
        if offers is None:
            return False
        room = Capacity(max(1, executor.slots), offers, self._reserved + self._wanted)
        for league in sorted(self.leagues, key=lambda league: (league.batches, league.seconds_used)):
            if not league.held and (batch := league.planner.next_batch(room, time.monotonic())):
                self._send(batch, league)
                return True
        return False

    def _send(self, batch: Batch, league: ActiveLeague) -> None:
        self._out[batch.id] = batch, league
        self._reserved += _shares(batch)
        league.batches += 1
        self.executor.submit(batch, lambda news: self._news.put((batch.id, news)))

    def _receive(self, item: tuple[str, PlayedSet | Outcome] | None) -> None:
        if not item:
            return
        batch_id, news = item
        batch, league = self._out[batch_id]
        if isinstance(news, Outcome):
            with self._shares_changed:
                del self._out[batch_id]
                self._reserved -= _shares(batch)
                self._shares_changed.notify_all()
            self.counts["failed" if news.failure else "played" if news.seconds else "cut_short"] += 1
            league.batches -= 1
            league.seconds_used += news.seconds
            league.planner.close(batch, news, time.monotonic())
        elif league.planner.accept(batch, news):
            self.counts["sets"] += 1
            league.store(news)


def _shares(batch: Batch) -> Counter[str]:
    return Counter({e.source.endpoint: batch.tables for e in batch.entrants if not e.source.hosted})
