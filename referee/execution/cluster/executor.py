"""The site's end of the cluster: it sends batches and leases, and tells the `Fleet` what comes back."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from secrets import token_hex
from typing import Any

import msgspec
from kombu import Consumer

from referee.execution.cluster import broker
from referee.execution.cluster.broker import BatchReport, BatchRequest, Presence
from referee.execution.cluster.fleet import Fleet
from referee.execution.cluster.leases import Leases
from referee.execution.executor import WorkerState
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.hosting.memory import MemoryPlan, plan_memory
from referee.league.batch import Batch, Entrant, Need, Outcome, Post

log = logging.getLogger(__name__)

_RECONNECT_SECONDS = 5


class Cluster:
    def __init__(self, url: str, machine: Machine, server: str, token: str) -> None:
        """`server` and `token` tell workers where to fetch uploads. Their bots' output goes to `machine`'s logs."""
        self._leases, self._celery = Leases(broker.open_redis(url)), broker.open_celery(url)
        self._machine, self._server, self._token = machine, server, token
        self._run = token_hex(8)
        self._fleet = Fleet(self._run, machine.sandbox_offer(), self._leases.holders(), time.monotonic())
        self._lock = threading.Lock()
        """Guards the fleet. Redis, files and the log are used only outside it."""
        self._outbox: deque[tuple[Batch, str]] = deque()
        self._changed, self._closed = threading.Event(), threading.Event()
        self._connected = True
        self._sender = threading.Thread(target=self._repeat, args=[self._send], daemon=True)
        self._sender.start()
        threading.Thread(target=self._repeat, args=[self._listen], daemon=True).start()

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
            workers = [worker.presence for worker in self._fleet.workers.values()]
        if not (smallest := min(workers, key=lambda worker: worker.memory_budget, default=None)):
            return MemoryPlan()
        seats = [(entrant.source, entrant.seat_bytes) for entrant in entrants]
        plan = plan_memory(
            smallest.memory_budget, self._machine.bot_memory, seats, conditions, smallest.slots
        )
        return MemoryPlan(block=plan.block)

    def submit(self, batch: Batch, post: Post) -> None:
        with self._lock:
            worker_id = self._fleet.assign(batch, post, time.monotonic())
        if worker_id:
            self._outbox.append((batch, worker_id))
            self._changed.set()
        else:  # the worker has gone since `can_take`
            post(Outcome())

    def wind_down(self, batch_id: str) -> None:
        with self._lock:
            self._fleet.wind_down(batch_id)
        self._changed.set()

    def cancel(self, batch_id: str) -> None:
        with self._lock:
            self._fleet.cancel(batch_id, time.monotonic())
        self._changed.set()

    def retire(self, league: str) -> None:
        """Workers stop a league's bots by themselves, once they have had no batch of it for a while."""

    def states(self) -> list[WorkerState]:
        with self._lock:
            return list(self._fleet.states())

    def close(self) -> None:
        self._closed.set()
        self._changed.set()
        self._sender.join()
        with self._lock:
            holders = self._fleet.holders()
        with suppress(*broker.CONNECTION_ERRORS):
            self._leases.write(self._run, {}, holders)

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self._closed.is_set():
            try:
                job()
                continue
            except broker.CONNECTION_ERRORS as error:
                if self._connected:
                    log.warning("Redis cannot be reached", extra={"error": str(error)})
                self._connected = False
            except Exception:
                log.exception("A message of the cluster could not be handled")
            self._closed.wait(0.5)

    def _send(self) -> None:
        """Renew the leases, at least twice for each heartbeat, and then send the batches that are waiting."""
        self._changed.wait(broker.HEARTBEAT_SECONDS / 2)
        self._changed.clear()
        waiting = self._outbox.copy()  # taken first, so that each of these has its lease written below
        with self._lock:
            gone, lost = self._fleet.give_up_silent(time.monotonic())
            permissions, holders = self._fleet.permissions(), self._fleet.holders()
        for presence in gone:
            log.warning("A worker has gone", extra={"worker": presence.name})
        for batch in lost:
            log.warning("A batch is lost, and will be sent again", extra={"league": batch.league})

        self._leases.write(self._run, permissions, holders)
        for batch, worker_id in waiting:
            request = msgspec.json.encode(BatchRequest(self._run, batch, self._server, self._token)).decode()
            route: Any = broker.queue_of(worker_id)
            self._celery.send_task(broker.TASK, [request], queue=route)
            self._outbox.popleft()  # after a failure it is sent again, and a worker plays it only once
        if not self._connected:
            log.info("Redis is back")
        self._connected = True

    def _listen(self) -> None:
        """Returns after a silence: outside a Celery worker, kombu cannot tell that from a dead connection."""
        with self._celery.connection_for_read() as connection, suppress(TimeoutError):
            events: Any = self._celery.events.Receiver(connection, {broker.PRESENCE_EVENT: self._on_presence})
            [presences] = events.get_consumers(partial(Consumer, connection), connection.default_channel)
            with presences, Consumer(connection, [broker.REPORTS], no_ack=True, on_message=self._on_report):
                while not self._closed.is_set():
                    connection.drain_events(timeout=_RECONNECT_SECONDS)

    def _on_presence(self, event: dict[str, Any]) -> None:
        presence = msgspec.convert(event["presence"], Presence)
        with self._lock:
            joined = self._fleet.hear_presence(presence, time.monotonic())
        if joined:
            log.info("A worker has joined", extra={"worker": presence.name, "slots": presence.slots})

    def _on_report(self, message: Any) -> None:
        report = msgspec.msgpack.decode(message.body, type=BatchReport)
        with self._lock:
            batch = self._fleet.hear_report(report, time.monotonic())
        # The names come from our own batch, so that a report cannot name any other file.
        for entrant in batch.entrants if batch else ():
            if entrant.log and entrant.log in report.logs:
                self._machine.write_log(entrant.log, report.logs[entrant.log])
