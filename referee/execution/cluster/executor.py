"""The dispatcher's way to the workers of a cluster."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

import msgspec
from kombu.exceptions import KombuError
from redis import RedisError

from referee.execution.cluster import broker
from referee.execution.cluster.broker import BatchReport, BatchRequest, Presence
from referee.execution.cluster.fleet import Fleet, Member
from referee.execution.executor import WorkerState
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.hosting.memory import MemoryPlan, plan_memory
from referee.league.batch import Batch, Entrant, Need, Outcome, Post

log = logging.getLogger(__name__)

_read_report = msgspec.msgpack.Decoder(BatchReport).decode
_read_presence = msgspec.msgpack.Decoder(Presence).decode
_TROUBLE = (RedisError, KombuError, OSError)


@dataclass
class _Out:
    batch: Batch
    post: Post
    member: Member
    heard: float
    free_at: float | None = None
    """Set when the batch is given up: by then its worker has stopped, and so has any bot that it had called."""


class Cluster:
    def __init__(self, url: str, machine: Machine, server: str, token: str) -> None:
        """`server` and `token` tell workers where to fetch uploads. Their bots' output goes to `machine`'s logs."""
        self._redis, self._celery = broker.open_redis(url), broker.open_celery(url)
        self._machine, self._server, self._token = machine, server, token
        self._run = token_hex(8)
        self._fleet = Fleet(self._run, machine.sandbox_offer())
        self._out: dict[str, _Out] = {}
        self._lock = threading.Lock()
        self._outbox: queue.SimpleQueue[_Out] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._connected = True
        self._beat()
        for job, rest in ((self._beat, broker.BEAT_SECONDS / 2), (self._send, 0), (self._listen, 0)):
            threading.Thread(target=self._repeat, args=[job, rest], daemon=True).start()

    @property
    def slots(self) -> int:
        with self._lock:
            return self._fleet.slots

    @property
    def hosted_slots(self) -> int:
        with self._lock:
            return self._fleet.hosted_slots

    def can_take(self, need: Need) -> bool:
        with self._lock:
            return self._connected and bool(self._fleet.free(need))

    def plan_memory(self, entrants: Sequence[Entrant], conditions: Conditions) -> MemoryPlan:
        with self._lock:
            workers = [member.presence for member in self._fleet.members.values()]
        if not (smallest := min(workers, key=lambda worker: worker.budget, default=None)):
            return MemoryPlan()
        seats = [(entrant.source, entrant.seat_bytes) for entrant in entrants]
        return MemoryPlan(
            block=plan_memory(
                smallest.budget, self._machine.bot_memory, seats, conditions, smallest.slots
            ).block
        )

    def submit(self, batch: Batch, post: Post) -> None:
        with self._lock:
            if member := self._fleet.assign(batch):
                self._out[batch.id] = _Out(batch, post, member, time.monotonic())
                self._outbox.put(self._out[batch.id])
            else:  # its worker has gone since `can_take`
                post(Outcome())

    def wind_down(self, batch_id: str) -> None:
        self.cancel(batch_id)

    def cancel(self, batch_id: str) -> None:
        with self._lock:
            if out := self._out.get(batch_id):
                self._give_up(out)

    def retire(self, league: str) -> None:
        """Workers stop a league's bots by themselves, once they have had no batch of it for a while."""

    def states(self) -> list[WorkerState]:
        with self._lock:
            return list(self._fleet.states())

    def close(self) -> None:
        self._closed.set()
        with suppress(*_TROUBLE):
            self._redis.delete(broker.RUN, broker.reports_key(self._run))

    def _repeat(self, job: Callable[[], None], rest: float) -> None:
        while not self._closed.wait(rest):
            try:
                job()
            except _TROUBLE as error:
                if self._connected:
                    log.warning("Redis cannot be reached", extra={"error": str(error)})
                self._connected = False
                self._closed.wait(0.5)
            except Exception:
                log.exception("A message from the cluster could not be handled")

    def _send(self) -> None:
        out = self._outbox.get()
        if out.free_at:
            return
        order = msgspec.json.encode(BatchRequest(self._run, out.batch, self._server, self._token)).decode()
        self._redis.set(broker.wanted_key(out.batch.id), 1, ex=broker.WANTED_SECONDS)
        self._celery.send_task(broker.TASK, [order], queue=broker.queue_of(out.member.presence.id))

    def _listen(self) -> None:
        popped: Any = self._redis.blpop([broker.reports_key(self._run)], 1)
        if not popped:
            return
        news = _read_report(popped[1])
        with self._lock:
            if not (out := self._out.get(news.batch)):
                return
            out.heard = time.monotonic()
            if news.played:
                out.member.sets += 1
                out.post(news.played)
            if news.outcome:
                if news.outcome.failure:
                    out.member.failed_at = out.heard
                self._end(out, news.outcome)
        for entrant in out.batch.entrants:
            if entrant.log in news.logs:
                self._machine.write_log(entrant.log, news.logs[entrant.log])

    def _beat(self) -> None:
        """Give up what has been silent, say what is still wanted, and hear who is there."""
        with self._lock:
            gone = self._give_up_silent(time.monotonic())
            states = [
                (broker.wanted_key(batch_id), out.free_at is None) for batch_id, out in self._out.items()
            ]
        commands = self._redis.pipeline()
        commands.set(broker.RUN, self._run)
        for key, wanted in states:
            commands.expire(key, broker.WANTED_SECONDS if wanted else 0)
        for worker_id in gone:
            commands.hdel(broker.WORKERS, worker_id)
            commands.delete(broker.queue_of(worker_id))
        commands.hvals(broker.WORKERS)
        presences = commands.execute()[-1]

        with self._lock:
            now = time.monotonic()
            for presence in map(_read_presence, presences):
                if self._fleet.hear(presence, now):
                    log.info("A worker has joined", extra={"worker": presence.name, "slots": presence.slots})
                for batch_id in presence.batches.keys() & self._out.keys():
                    out = self._out[batch_id]
                    out.heard = max(out.heard, out.member.heard)
            if not self._connected:
                log.info("Redis is back")
            self._connected = True

    def _give_up_silent(self, now: float) -> list[str]:
        gone = self._fleet.drop_silent(now)
        for member in gone:
            log.warning("A worker has gone", extra={"worker": member.presence.name})
        for out in list(self._out.values()):
            if out.free_at is None and now - out.heard > broker.SILENT_SECONDS:
                log.warning("A batch is lost, and will be sent again", extra={"league": out.batch.league})
                self._give_up(out)
            elif out.free_at and now > out.free_at:
                self._end(out, Outcome())
        return [member.presence.id for member in gone]

    def _give_up(self, out: _Out) -> None:
        # Redis may be unreachable for us and not for the worker, so we count on the key's own expiry.
        stopped = broker.WANTED_SECONDS + broker.LEASE_SECONDS + 1
        out.free_at = out.free_at or time.monotonic() + (
            stopped + out.batch.conditions.deadline_ms / 1000 if out.batch.remote else 0
        )

    def _end(self, out: _Out, outcome: Outcome) -> None:
        del self._out[out.batch.id], out.member.batches[out.batch.id]
        out.post(outcome)
