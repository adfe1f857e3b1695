"""Gives new versions their qualifying games. Teams take turns, and a league that waits for a verdict goes first."""

import logging
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from msgspec import Struct, structs
from sqlalchemy import select, update

from protocol.rules import Rules
from referee.conformance.trial import Step, Trial, try_bot
from referee.errors import DamagedUpload, RefereeFailure
from referee.execution.dispatcher import Dispatcher
from referee.hosting.conditions import Conditions
from referee.hosting.containers.diagnosis import for_python_source
from referee.hosting.machine import Machine
from referee.hosting.sources import Source
from referee.service.bots.conditions import contests_ahead, table_sizes_in_use
from referee.service.bots.qualifying_queue import Queue, read_queue
from referee.service.bots.versions import log_name, source_of
from referee.service.periodic_task import in_thread, storage_trouble
from referee.service.site import Site
from referee.store.models import Version

log = logging.getLogger(__name__)

THREADS = 16
URGENT_FOR_A_TEAM = 6
"""A closed league's candidates are checked side by side, so that it need not wait for each to fail in turn."""
FOR_THE_ORGANISER = 8
RETRY_SECONDS = (2, 15)
REPLACED = "It was not checked, because a newer version replaced it and is ready."


class Verdict(Struct):
    trial: Trial
    remark: str | None = None


class Qualifier:
    def __init__(
        self,
        site: Site,
        dispatcher: Dispatcher,
        machine: Machine,
        trial: Callable[..., Trial] = try_bot,
        clock: Callable[[], float] = time.monotonic,
        start: Callable[[Callable[[], None]], object] = in_thread,
    ) -> None:
        self._site = site
        self._dispatcher = dispatcher
        self._machine = machine
        site.bot_memory = machine.bot_memory
        self._trial = trial
        self._clock = clock
        self._start = start
        self._lock = threading.Lock()
        self._playing: dict[int, Version] = {}
        self._last_turn: dict[int | None, float] = {}
        self._failures: Counter[int] = Counter()
        self._retry_at: dict[int, float] = {}
        self.stopping = False

    def dispatch(self) -> None:
        """Start the games that there is room for. Only one thread may call this."""
        with self._lock:
            playing = list(self._playing.values())
        # Read second, so that a game which ends in between is seen as playing or as having its verdict.
        with self._site.database.read() as session:
            queue = read_queue(session)
        while len(playing) < THREADS and (version := self._next(queue, playing)):
            playing.append(version)
            self._last_turn[version.bot.team_id] = self._clock()
            with self._lock:
                self._playing[version.id] = version
            self._start(partial(self._qualify, version))
        if replaced := {version.id for version in queue.replaced} - {version.id for version in playing}:
            with self._site.database.write() as session:
                waiting = update(Version).where(Version.id.in_(replaced), Version.status == "checking")
                session.execute(waiting.values(status="rejected", reason=REPLACED))
            self._site.changed()

    def _next(self, queue: Queue, playing: list[Version]) -> Version | None:
        games = Counter(version.bot.team_id for version in playing)

        def may_start(version: Version, room: int) -> bool:
            team_id = version.bot.team_id
            return (
                games[team_id] < (FOR_THE_ORGANISER if team_id is None else room)
                and self._retry_at.get(version.id, 0) <= self._clock()
                and not any(_same_bot(version, other) and other.id >= version.id for other in playing)
            )

        def turn(version: Version) -> tuple[int, float]:
            return games[version.bot.team_id], self._last_turn.get(version.bot.team_id, -1)

        urgent = [version for version in queue.urgent if may_start(version, URGENT_FOR_A_TEAM)]
        due = [version for version in reversed(queue.due) if may_start(version, 1)]
        return min(urgent or due, key=turn, default=None)

    def _qualify(self, version: Version) -> None:
        try:
            verdict = self._attempt(version)
            if verdict and not self.stopping:  # stopping ends the bot too, which is not its fault
                self._record(version, verdict)
        except Exception as error:
            self._retry_at[version.id] = self._clock() + RETRY_SECONDS[0]
            if not self.stopping:
                log.error("A qualifying game will be tried again", exc_info=not storage_trouble(error))
        finally:
            with self._lock:
                del self._playing[version.id]
            self._site.changed()

    def _attempt(self, version: Version) -> Verdict | None:
        """None if it is to be tried again. The tries are few, because an author and perhaps a league are waiting."""
        source = source_of(self._site, version)
        try:
            with nullcontext() if source.hosted else self._dispatcher.share_of(source):
                return self._try_sizes(source, version)
        except DamagedUpload as damage:
            log.error("Version %d of %s cannot be checked. %s", version.number, version.bot.name, damage)
            return _not_run("The site's copy of the file is damaged or missing.")
        except Exception as error:
            if self.stopping or storage_trouble(error):
                raise
            foreseen = isinstance(error, RefereeFailure)
            log.error("A qualifying game failed on our side: %s", error, exc_info=not foreseen)
            if (failures := self._failures[version.id]) >= len(RETRY_SECONDS):
                return _not_run(str(error) if foreseen else "The cause is in the site's log.")
            self._failures[version.id] += 1
            self._retry_at[version.id] = self._clock() + RETRY_SECONDS[failures]
            return None

    def _try_sizes(self, source: Source, version: Version) -> Verdict:
        """A fault at a table size that the site does not use costs the version only that size."""
        with self._site.database.read() as session:
            deadlines = [contest.settings.deadline_ms for contest in contests_ahead(session)]
            in_use = table_sizes_in_use(session)
        # A bot that is written for a league with a long deadline must be able to qualify for it.
        deadline_ms = max([self._site.options.qualifying_deadline_ms, *deadlines])
        conditions = Conditions(Rules(), deadline_ms, trial=True)
        failed: dict[int, str] = {}
        while True:
            trial = self._trial(
                source, log_name(version), conditions, self._machine, without=frozenset(failed)
            )
            if not trial.info:
                return Verdict(trial)
            left, fault = [size for size in trial.info.players if size not in failed], trial.failure
            if not fault and not left:  # it declared other sizes when it was started again
                return Verdict(Trial(steps=[Step("", " ".join(failed.values()))]))
            if not fault:
                trial.info = structs.replace(trial.info, players=tuple(left))
                return Verdict(trial, " ".join(failed.values()) or None)
            size = trial.failed_size
            if not size or size in in_use or {*left} == {size}:
                return Verdict(trial)
            failed[size] = f"It will not play with {size} players. {fault.problem}"

    def _record(self, checked: Version, verdict: Verdict) -> None:
        """The verdict also holds for earlier copies of the same bot that still wait for one."""
        trial = verdict.trial
        log.info("A version has its verdict", extra={"version_id": checked.id, "ready": not trial.failure})
        reason = trial.failure.problem if trial.failure else None
        if reason and checked.source.kind == "code":
            reason = for_python_source(reason)
        waiting = select(Version).where(Version.bot_id == checked.bot_id, Version.status == "checking")
        with self._site.database.write() as session:
            for version in session.scalars(waiting.where(Version.id <= checked.id)).all():
                if _same_bot(version, checked):
                    # A version that is checked again may be in a league, which needs its `info`.
                    version.info, version.seat_bytes = trial.info or version.info, trial.seat_bytes
                    version.remark, version.recheck = verdict.remark, False
                    version.status, version.reason = "rejected" if reason else "ready", reason
                    version.reply_ms = None if reason else round(statistics.fmean(trial.seconds) * 1000, 3)
        self._failures.pop(checked.id, None)
        self._retry_at.pop(checked.id, None)


def _same_bot(one: Version, other: Version) -> bool:
    return (one.bot_id, one.source, one.by_organiser) == (other.bot_id, other.source, other.by_organiser)


def _not_run(cause: str) -> Verdict:
    problem = f"The site could not run this version, which is not the bot's fault. {cause}"
    return Verdict(Trial(steps=[Step("", f"{problem} Tell the organiser, and check it again.")]))
