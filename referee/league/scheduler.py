"""The one scheduler. It shares the workers among leagues, and each URL's `concurrency` among batches."""

import queue
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from referee.league.batch import Batch, Outcome, PlayedSet
from referee.league.schedule import Room, Schedule


class Executor(Protocol):
    """Whoever plays the batches."""

    slots: int
    hosted_slots: int

    def submit(self, batch: Batch, post: Callable[[PlayedSet | Outcome], None]) -> None: ...

    def cancel(self, batch_id: str) -> None: ...

    def retire(self, league: str) -> None: ...


@dataclass(eq=False)
class Running:
    schedule: Schedule
    store: Callable[[PlayedSet], None]


class Scheduler:
    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.leagues: list[Running] = []
        self._out: dict[str, tuple[Batch, Running]] = {}
        self._reserved: Counter[str] = Counter()
        self._news: queue.SimpleQueue[tuple[str, PlayedSet | Outcome]] = queue.SimpleQueue()

    @property
    def busy(self) -> bool:
        return bool(self._out)

    def step(self, patience: float = 0.25) -> None:
        """Send out what can be played, then deal with what has come back."""
        while self._send_one():
            pass
        with suppress(queue.Empty):
            self._receive(*self._news.get(timeout=patience))
        self.collect()

    def collect(self) -> None:
        for _ in range(self._news.qsize()):
            self._receive(*self._news.get())

    def _send_one(self) -> bool:
        executor = self.executor
        if len(self._out) >= executor.slots:
            return False
        hosted = sum(batch.hosted for batch, _ in self._out.values())
        room = Room(executor.slots, hosted < executor.hosted_slots, self._reserved)
        for league in self.leagues:
            if batch := league.schedule.next_batch(room, time.monotonic()):
                self._send(batch, league)
                return True
        return False

    def _send(self, batch: Batch, league: Running) -> None:
        self._out[batch.id] = batch, league
        self._reserved += _shares(batch)
        self.executor.submit(batch, lambda news: self._news.put((batch.id, news)))

    def _receive(self, batch_id: str, news: PlayedSet | Outcome) -> None:
        batch, league = self._out[batch_id]
        if isinstance(news, Outcome):
            del self._out[batch_id]
            self._reserved -= _shares(batch)
            league.schedule.close(batch, news, time.monotonic())
        elif league.schedule.accept(batch, news):
            league.store(news)


def _shares(batch: Batch) -> Counter[str]:
    return Counter({e.source.endpoint: batch.tables for e in batch.entrants if not e.source.hosted})
