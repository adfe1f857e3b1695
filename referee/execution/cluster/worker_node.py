"""`pikk worker`: a Celery worker that plays batches on this machine, for as long as it holds their leases."""

import logging
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec
from celery import bootsteps, signals

from referee.execution.cluster import broker
from referee.execution.cluster.broker import BatchReport, BatchRequest, Presence
from referee.execution.cluster.contact import Contact
from referee.execution.cluster.fetching import KEEP_SECONDS, Fetcher
from referee.execution.cluster.leases import LEASE_SECONDS, Leases, Permission
from referee.execution.local_executor import LocalExecutor
from referee.hosting.cores import usable_cores
from referee.hosting.sources import Source
from referee.league.batch import Outcome, PlayedSet

log = logging.getLogger(__name__)

_RETIRE_SECONDS = 120
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class WorkerNode:
    def __init__(self, url: str, name: str, executor: LocalExecutor, fetcher: Fetcher) -> None:
        self._leases, self._celery = Leases(broker.open_redis(url)), broker.open_celery(url)
        self._id, self._name = token_hex(8), name
        self._machine_id = _BOOT_ID.read_text() if _BOOT_ID.exists() else socket.gethostname()
        self._executor, self._fetcher = executor, fetcher
        self._sandbox = executor.machine.sandbox_offer()
        self._contact = Contact()
        self._playing: dict[str, str] = {}
        """The batches in play, each with the run that sent it."""
        self._leagues_used_at: dict[str, float] = {}
        self._images_used_at: dict[Source, float] = {}
        self._stopping = False

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C. The sets in play are then left to other workers."""
        announce, slots = self.announce, self._executor.slots

        class Heartbeat(bootsteps.StartStopStep):
            """Runs only while Celery takes tasks. Celery's own heartbeat has no room for our fields."""

            requires = ("celery.worker.consumer.tasks:Tasks",)
            timer: Any = None

            def start(self, parent: Any) -> None:
                announce()
                self.timer = parent.timer.call_repeatedly(broker.HEARTBEAT_SECONDS, announce)

            def stop(self, parent: Any) -> None:
                if self.timer:
                    self.timer.cancel()

        @self._celery.task(name=broker.TASK)
        def play(request: str) -> None:
            self.play(msgspec.json.decode(request, type=BatchRequest))

        self._celery.steps["consumer"].add(Heartbeat)
        self._celery.conf.task_queues = [broker.queue_of(self._id)]
        signals.worker_shutting_down.connect(lambda **_: self._stop(), weak=False)
        self._executor.warm_up()
        self.renew_leases()
        for job, seconds in ((self.renew_leases, broker.HEARTBEAT_SECONDS), (self._tidy, 15)):
            threading.Thread(target=_repeat, args=[job, seconds], daemon=True).start()
        log.info("Ready for batches", extra={"worker": self._name, "slots": slots})
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        try:
            self._celery.worker_main(
                ["--quiet", "worker", "--pool=threads", f"--concurrency={2 * slots}", *quiet]
            )
        finally:
            self._stop()
            announce()

    def play(self, request: BatchRequest) -> None:
        batch = request.batch
        with suppress(*broker.CONNECTION_ERRORS):  # the site finds the batch silent, and sends its sets again
            asked_at = time.monotonic()
            permission = self._leases.read({batch.id: request.run}).get(batch.id)
            if not self._leases.claim(request.run, batch.id):
                return
            outcome = Outcome()
            if permission is Permission.PLAY and not self._stopping:
                outcome = self._play_sets(request, asked_at + LEASE_SECONDS)
            if self._stopping:
                self.announce()  # or the site would answer this outcome with another batch
            machine = self._executor.machine
            logs = {e.log: output for e in batch.entrants if e.log and (output := machine.unsent_log(e.log))}
            self._report(BatchReport(request.run, batch.id, outcome=outcome, logs=logs))
            facts = {"league": batch.league, "sets": len(batch.deals), "seconds": round(outcome.seconds, 3)}
            log.info("A batch has ended", extra=facts | {"failure": outcome.failure})

    def renew_leases(self) -> None:
        asked_at, playing = time.monotonic(), dict(self._playing)
        with suppress(*broker.CONNECTION_ERRORS):  # the executor stops by itself when a lease runs out
            permissions = self._leases.read(playing)
            self._contact.answered(time.monotonic())
            for batch_id in playing:
                if self._stopping or batch_id not in permissions:
                    self._executor.cancel(batch_id)
                    continue
                self._executor.extend(batch_id, asked_at + LEASE_SECONDS)
                if permissions[batch_id] is Permission.WIND_DOWN:
                    self._executor.wind_down(batch_id)

    def _play_sets(self, request: BatchRequest, until: float) -> Outcome:
        batch, began = request.batch, time.monotonic()
        self._fetcher.point_at(request.server, request.token)
        self._images_used_at |= {e.source: began for e in batch.entrants if e.source.contained}
        results: queue.SimpleQueue[tuple[PlayedSet | Outcome, float]] = queue.SimpleQueue()
        self._executor.submit(batch, lambda result: results.put((result, time.monotonic())), until)
        self._playing[batch.id] = request.run
        try:
            while True:
                result, ended = results.get()
                if isinstance(result, Outcome):
                    if result.down and batch.remote and not self._had_network(began, ended):
                        return Outcome(unplayable=result.unplayable)
                    return result
                if result.unheard and batch.remote and not self._had_network(began, ended):
                    self._executor.cancel(batch.id)
                else:
                    self._report(BatchReport(request.run, batch.id, played=result))
        finally:
            self._executor.cancel(batch.id)
            del self._playing[batch.id]
            self._leagues_used_at[batch.league] = time.monotonic()

    def _had_network(self, since: float, until: float) -> bool:
        while (unbroken := self._contact.unbroken(since, until, time.monotonic())) is None:
            time.sleep(0.05)
        return unbroken

    def _report(self, report: BatchReport) -> None:
        """Outlasts a short outage. Kombu's retries are counted, not timed, and would hold up a shutdown."""
        body, give_up_at = msgspec.msgpack.encode(report), time.monotonic() + LEASE_SECONDS
        while True:
            try:
                with self._celery.producer_pool.acquire(block=True) as producer:
                    producer.publish(body, routing_key=broker.REPORTS.name, content_type="application/data")
                return
            except broker.CONNECTION_ERRORS:
                if self._stopping or time.monotonic() > give_up_at:
                    raise
                time.sleep(0.25)

    def announce(self) -> None:
        presence = Presence(
            self._id,
            self._name,
            broker.RELEASE,
            self._machine_id,
            usable_cores(),
            0 if self._stopping else self._executor.slots,
            self._sandbox,
            self._executor.machine.memory_budget,
            dict(self._playing),
        )
        with suppress(*broker.CONNECTION_ERRORS), self._celery.events.default_dispatcher() as events:
            events.send(broker.PRESENCE_EVENT, presence=msgspec.to_builtins(presence))

    def _stop(self) -> None:
        self._stopping = True
        for batch_id in list(self._playing):
            self._executor.cancel(batch_id)

    def _tidy(self) -> None:
        """Stop the bots of leagues that have moved on, and remove the uploads and images not used for a day."""
        machine, now = self._executor.machine, time.monotonic()
        self._sandbox = machine.sandbox_offer()
        for league, used_at in list(self._leagues_used_at.items()):
            if now - used_at > _RETIRE_SECONDS:
                del self._leagues_used_at[league]
                machine.retire(league, playing_too=False)
        self._images_used_at = {
            s: at for s, at in list(self._images_used_at.items()) if now - at < KEEP_SECONDS
        }
        self._fetcher.forget_old()
        if self._sandbox and not self._playing:
            machine.keep_only_images(list(self._images_used_at))


def _repeat(job: Callable[[], None], seconds: float) -> None:
    while True:
        time.sleep(seconds)
        try:
            job()
        except Exception:
            log.exception("A periodic job of this worker failed, and will be tried again")
