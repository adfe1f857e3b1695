"""`pikk worker`: takes batches from Celery, and plays them on this machine's workers."""

import itertools
import logging
import os
import queue
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec
from redis import RedisError

from referee.execution.cluster import broker
from referee.execution.cluster.broker import BatchReport, BatchRequest, Presence
from referee.execution.cluster.fetching import KEEP_SECONDS, Fetcher
from referee.execution.local_executor import LocalExecutor
from referee.hosting.cores import usable_cores
from referee.hosting.sources import Source
from referee.league.batch import Outcome, PlayedSet

log = logging.getLogger(__name__)

_RETIRE_SECONDS = 120
_STUCK_SECONDS = 8
_GAP_SECONDS = 1.6 * broker.BEAT_SECONDS
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class WorkerNode:
    def __init__(self, url: str, name: str, workers: LocalExecutor, fetcher: Fetcher) -> None:
        self._redis, self._celery = broker.open_redis(url), broker.open_celery(url)
        self._id, self._name = token_hex(8), name
        self._workers, self._fetcher = workers, fetcher
        self._playing: dict[str, str] = {}
        self._leagues: dict[str, float] = {}
        self._sources: dict[Source, float] = {}
        self._sandbox = workers.machine.sandbox_offer()
        self._queue_seen_empty = time.monotonic()
        self._beat_at = self._gap_at = 0.0
        self._stopping = False

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C. The sets in play are then left to other workers."""
        from celery.signals import worker_ready, worker_shutting_down

        def begin(**_: Any) -> None:
            log.info("Ready for batches", extra={"worker": self._name, "slots": self._workers.slots})
            for job in (self._keep_in_touch, self._tidy):
                threading.Thread(target=job, daemon=True).start()

        @self._celery.task(name=broker.TASK)
        def play(order: str) -> None:
            self._play(msgspec.json.decode(order, type=BatchRequest))

        worker_ready.connect(begin, weak=False)
        worker_shutting_down.connect(lambda **_: self._stop(), weak=False)
        self._workers.warm_up()
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        threads = ["--pool=threads", f"--concurrency={2 * self._workers.slots}"]
        self._celery.worker_main(
            ["--quiet", "worker", f"--queues={broker.queue_of(self._id)}", *threads, *quiet]
        )

    def _stop(self) -> None:
        self._stopping = True
        for batch_id in list(self._playing):
            self._workers.cancel(batch_id)

    def _play(self, order: BatchRequest) -> None:
        batch = order.batch
        with suppress(RedisError):  # the server finds a batch silent, and sends its sets again
            asked = time.monotonic()
            if self._stopping or batch.id not in self._wanted({batch.id: order.run}):
                self._tell(order, BatchReport(batch.id, outcome=Outcome()))
            elif self._redis.set(f"pikk:taken:{batch.id}", 1, nx=True, ex=600):
                self._play_taken(order, asked + broker.LEASE_SECONDS)

    def _play_taken(self, order: BatchRequest, until: float) -> None:
        batch = order.batch
        self._fetcher.point_at(order.server, order.token)
        self._sources |= {
            entrant.source: time.monotonic() for entrant in batch.entrants if entrant.source.contained
        }
        reports: queue.SimpleQueue[tuple[PlayedSet | Outcome, float]] = queue.SimpleQueue()
        began = time.monotonic()
        self._workers.submit(batch, lambda report: reports.put((report, time.monotonic())), until)
        self._playing[batch.id] = order.run
        try:
            while isinstance(report := (news := reports.get())[0], PlayedSet):
                if batch.remote and report.unheard and not self._was_in_touch(began, news[1]):
                    self._workers.cancel(batch.id)
                else:
                    self._tell(order, BatchReport(batch.id, played=report))
            if report.down and batch.remote and not self._was_in_touch(began, news[1]):
                report = Outcome()
            machine = self._workers.machine
            logs = {e.log: output for e in batch.entrants if e.log and (output := machine.unsent_log(e.log))}
            self._tell(order, BatchReport(batch.id, outcome=report, logs=logs))
            facts = {"league": batch.league, "sets": len(batch.deals), "seconds": round(report.seconds, 3)}
            log.info("A batch has ended", extra=facts | {"failure": report.failure})
        finally:
            self._workers.cancel(batch.id)
            del self._playing[batch.id]
            self._leagues[batch.league] = time.monotonic()

    def _was_in_touch(self, since: float, until: float) -> bool:
        """If this machine lost the network meanwhile, a URL bot that it did not hear from is not to blame."""
        while self._beat_at < until:
            if time.monotonic() - self._beat_at > _GAP_SECONDS:
                return False
            time.sleep(0.05)
        return self._gap_at < since

    def _tell(self, order: BatchRequest, news: BatchReport) -> None:
        """Outlasts a short outage. The server takes no harm from hearing a thing twice."""
        key, end = broker.reports_key(order.run), time.monotonic() + broker.LEASE_SECONDS
        while True:
            try:
                commands = self._redis.pipeline()
                commands.rpush(key, msgspec.msgpack.encode(news))
                commands.expire(key, 600)
                commands.execute()
                return
            except RedisError:
                if time.monotonic() > end or self._stopping:
                    raise
                time.sleep(0.25)

    def _wanted(self, batches: dict[str, str]) -> set[str]:
        answers: Any = self._redis.mget(broker.RUN, *map(broker.wanted_key, batches))
        run = (answers[0] or b"").decode()
        return {
            batch_id for batch_id, wanted in zip(batches, answers[1:]) if wanted and batches[batch_id] == run
        }

    def _keep_in_touch(self) -> None:
        machine = _BOOT_ID.read_text() if _BOOT_ID.exists() else socket.gethostname()
        for beat in itertools.count():
            asked, playing = time.monotonic(), dict(self._playing)
            workers = self._workers
            slots = 0 if self._stopping else workers.slots
            presence = Presence(
                self._id,
                self._name,
                broker.RELEASE,
                machine,
                usable_cores(),
                slots,
                self._sandbox,
                workers.machine.memory_budget,
                beat,
                playing,
            )
            try:
                self._redis.hset(broker.WORKERS, self._id, msgspec.msgpack.encode(presence))
                wanted = self._wanted(playing)
                if time.monotonic() - self._beat_at > _GAP_SECONDS:
                    self._gap_at = asked
                self._beat_at = time.monotonic()
                for batch_id in playing:
                    if batch_id in wanted:
                        workers.extend(batch_id, asked + broker.LEASE_SECONDS)
                    else:
                        workers.cancel(batch_id)
                self._check_consumer()
            except RedisError:
                self._queue_seen_empty = time.monotonic()
            time.sleep(broker.BEAT_SECONDS / (1 if beat > 4 else 4))

    def _check_consumer(self) -> None:
        """Celery can stay deaf after Redis has been away, and only a restart is sure to cure that."""
        if self._stopping or not self._redis.llen(broker.queue_of(self._id)):
            self._queue_seen_empty = time.monotonic()
        elif time.monotonic() - self._queue_seen_empty > _STUCK_SECONDS:
            log.warning("Celery has stopped taking batches, so this worker starts again")
            self._workers.close()
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    def _tidy(self) -> None:
        machine = self._workers.machine
        while True:
            time.sleep(15)
            self._sandbox = machine.sandbox_offer()
            now = time.monotonic()
            for league, last in list(self._leagues.items()):
                if now - last > _RETIRE_SECONDS:
                    del self._leagues[league]
                    machine.retire(league, playing_too=False)
            self._sources = {
                source: at for source, at in list(self._sources.items()) if now - at < KEEP_SECONDS
            }
            with suppress(OSError):
                self._fetcher.forget_old()
            if self._sandbox and not self._playing:
                machine.keep_only_images(list(self._sources))
