"""The site's picture of its workers and of the batches that they hold. No I/O and no clock."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from referee.execution.cluster.broker import RELEASE, SILENT_SECONDS, BatchReport, Presence
from referee.execution.cluster.leases import GRANT_SECONDS, LEASE_SECONDS, Permission
from referee.execution.executor import WorkerState
from referee.league.batch import Batch, Need, Outcome, Post

_AVOID_SECONDS = 60
"""How long other workers are preferred to one on which a batch failed."""


@dataclass(eq=False)
class Worker:
    presence: Presence
    heard_at: float
    warm: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=32))
    """The league and name of the hosted bots that it played last."""
    sets: int = 0
    failed_at: float = -math.inf


@dataclass
class Assignment:
    batch: Batch
    post: Post
    worker: Worker
    heard_at: float
    reported: set[int] = field(default_factory=set)
    permission: Permission | None = Permission.PLAY
    ends_at: float = math.inf
    """Once the lease is withdrawn, when the batch counts as ended even if its worker never says so."""


class Fleet:
    def __init__(self, run: str, sandbox: str | None, earlier_holders: Collection[str], now: float) -> None:
        """`earlier_holders` are the workers that held batches before the site restarted."""
        self.workers: dict[str, Worker] = {}
        self._assignments: dict[str, Assignment] = {}
        self._run, self._sandbox = run, sandbox
        self._awaited, self._started_at = set(earlier_holders), now

    @property
    def slots(self) -> int:
        return sum(worker.presence.slots for worker in self._usable())

    @property
    def hosted_slots(self) -> int:
        slots: Counter[tuple[str, int]] = Counter()
        for worker in self._usable():
            slots[worker.presence.machine, worker.presence.cores] += worker.presence.slots
        return sum(min(cores, count) for (_, cores), count in slots.items())

    def states(self) -> Iterable[WorkerState]:
        load = self._load()
        for worker in sorted(self.workers.values(), key=lambda worker: worker.presence.name):
            presence, note = worker.presence, None
            if presence.release != RELEASE:
                note = (
                    f"It gets no work, because it runs Pikk {presence.release} and this site runs {RELEASE}."
                )
            elif self._sandbox and not self._has_sandbox(worker):
                note = (
                    f"It gets no containers: it has {presence.sandbox or 'no Docker'}, not {self._sandbox}."
                )
            yield WorkerState(presence.name, presence.slots, load[presence.id], worker.sets, note)

    def permissions(self) -> dict[str, Permission]:
        return {batch_id: held.permission for batch_id, held in self._assignments.items() if held.permission}

    def holders(self) -> set[str]:
        return self._awaited | self._load().keys()

    def free(self, need: Need) -> list[Worker]:
        # Batches from before a restart may still be calling URL bots, and we do not know which.
        runs = {run for worker in self.workers.values() for run in worker.presence.batches.values()}
        if self._awaited or runs - {self._run}:
            return []
        load = self._load()
        cores_used = Counter(
            held.worker.presence.machine
            for held in self._assignments.values()
            if held.batch.need >= Need.CORE and held.worker.presence.id in self.workers
        )
        return [
            worker
            for worker in self._usable()
            if load[worker.presence.id] < worker.presence.slots
            and (need < Need.CORE or cores_used[worker.presence.machine] < worker.presence.cores)
            and (need < Need.SANDBOX or self._has_sandbox(worker))
        ]

    def assign(self, batch: Batch, post: Post, now: float) -> str | None:
        """Choose a free worker that has not failed lately, with most of these bots warm, then the least busy."""
        bots = [(batch.league, entrant.name) for entrant in batch.entrants if entrant.source.hosted]
        load = self._load()

        def merit(worker: Worker) -> tuple[bool, int, float]:
            busy = load[worker.presence.id] / worker.presence.slots
            return now - worker.failed_at > _AVOID_SECONDS, sum(bot in worker.warm for bot in bots), -busy

        if not (worker := max(self.free(batch.need), key=merit, default=None)):
            return None
        worker.warm.extend(bot for bot in bots if bot not in worker.warm)
        self._assignments[batch.id] = Assignment(batch, post, worker, now)
        return worker.presence.id

    def wind_down(self, batch_id: str) -> None:
        if (held := self._assignments.get(batch_id)) and held.permission:
            held.permission = Permission.WIND_DOWN

    def cancel(self, batch_id: str, now: float) -> None:
        if (held := self._assignments.get(batch_id)) and held.permission:
            # A URL bot's share of `concurrency` is free only when the worker has surely stopped calling it.
            # Either side may be cut off from Redis, so that is when both the grant and the lease have run out.
            last_reply = GRANT_SECONDS + LEASE_SECONDS + 1 + held.batch.conditions.deadline_ms / 1000
            held.permission, held.ends_at = None, now + (last_reply if held.batch.remote else 0)

    def hear_presence(self, presence: Presence, now: float) -> bool:
        """True if the worker has just joined."""
        joined = presence.id not in self.workers
        worker = self.workers.setdefault(presence.id, Worker(presence, now))
        worker.presence, worker.heard_at = presence, now
        self._awaited.discard(presence.id)
        for batch_id, run in presence.batches.items():
            if run == self._run and batch_id in self._assignments:
                self._assignments[batch_id].heard_at = now
        return joined

    def hear_report(self, report: BatchReport, now: float) -> Batch | None:
        """The batch that it is about, or None if that has already ended."""
        if report.run != self._run or not (held := self._assignments.get(report.batch_id)):
            return None
        held.heard_at = now
        if report.played and report.played.set_number not in held.reported:
            held.reported.add(report.played.set_number)
            held.worker.sets += 1
            held.post(report.played)
        if report.outcome:
            if report.outcome.failure:
                held.worker.failed_at = now
            self._assignments.pop(report.batch_id).post(report.outcome)
        return held.batch

    def give_up_silent(self, now: float) -> tuple[list[Presence], list[Batch]]:
        """The workers that have gone, and the batches that are lost, since the last call."""
        if now - self._started_at > SILENT_SECONDS:
            self._awaited.clear()
        gone = [worker.presence for worker in self.workers.values() if now - worker.heard_at > SILENT_SECONDS]
        for presence in gone:
            del self.workers[presence.id]
        lost = []
        for batch_id, held in list(self._assignments.items()):
            if held.permission and now - held.heard_at > SILENT_SECONDS:
                self.cancel(batch_id, now)
                lost.append(held.batch)
            if now >= held.ends_at:
                self._assignments.pop(batch_id).post(Outcome())
        return gone, lost

    def _load(self) -> Counter[str]:
        return Counter(held.worker.presence.id for held in self._assignments.values())

    def _usable(self) -> list[Worker]:
        return [worker for worker in self.workers.values() if worker.presence.release == RELEASE]

    def _has_sandbox(self, worker: Worker) -> bool:
        """Every bot must get the same limits, on whichever machine it plays."""
        offered = worker.presence.sandbox
        return bool(offered) and self._sandbox in (None, offered)
