"""Gives each new version its qualifying game. It borrows a core, so it never waits behind a league."""

import logging
import statistics
import threading
import time
from collections import Counter
from contextlib import nullcontext

from sqlalchemy import select

from protocol.rules import Rules
from referee.conformance.trial import Step, Trial, try_bot
from referee.errors import RefereeFailure
from referee.execution.dispatcher import Dispatcher
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.service.bots.versions import log_name, source_of
from referee.service.periodic_task import storage_trouble
from referee.service.site import Site
from referee.store.models import Ladder, League, Version

log = logging.getLogger(__name__)

THREADS = 8
_AT_ONCE_FOR_A_TEAM = 2
_RETRY_SECONDS = (2, 15)


class Qualifier:
    def __init__(self, site: Site, dispatcher: Dispatcher, machine: Machine) -> None:
        self._site = site
        self._dispatcher = dispatcher
        self._machine = machine
        self._in_hand: dict[int, int | None] = {}
        self._lock = threading.Lock()
        self.stopping = False

    def dispatch(self) -> None:
        """Oldest first, but no team takes all the threads."""
        with self._lock:
            with self._site.database.read() as session:
                waiting = session.scalars(
                    select(Version).where(Version.status == "checking").order_by(Version.id)
                ).all()
            for version in waiting:
                team_id = version.bot.team_id
                room = THREADS if team_id is None else _AT_ONCE_FOR_A_TEAM
                free = len(self._in_hand) < THREADS and Counter(self._in_hand.values())[team_id] < room
                if free and version.id not in self._in_hand:
                    self._in_hand[version.id] = team_id
                    threading.Thread(target=self._qualify, args=[version], daemon=True).start()

    def _qualify(self, version: Version) -> None:
        try:
            trial = self._try_thrice(version)
            if not self.stopping:  # our own stop ends the bot too, which is no fault of its own
                self._record(version.id, trial)
        except Exception as error:
            if not self.stopping:
                log.error("A qualifying game will be tried again", exc_info=not storage_trouble(error))
                time.sleep(_RETRY_SECONDS[0])
        finally:
            with self._lock:
                del self._in_hand[version.id]
            self._site.changed()

    def _try_thrice(self, version: Version) -> Trial:
        """A verdict must come, or the author and any league that waits for it would wait for ever."""
        waits = list(_RETRY_SECONDS)
        while True:
            try:
                return self._try(version)
            except RefereeFailure as failure:
                if not self.stopping:
                    log.error("A qualifying game failed on our side: %s", failure)
                if not waits:
                    problem = f"The site could not run this version, which is not the bot's fault. {failure}"
                    return Trial(steps=[Step("", f"{problem} Tell the organiser, and submit it again.")])
                time.sleep(waits.pop(0))

    def _try(self, version: Version) -> Trial:
        source = source_of(self._site, version)
        conditions = Conditions(Rules(), self._deadline_ms(), trial=True)
        with nullcontext() if source.hosted else self._dispatcher.share_of(source):
            return try_bot(source, log_name(version), conditions, self._machine)

    def _deadline_ms(self) -> int:
        """A bot that is written for a league with a long deadline must be able to qualify for it."""
        with self._site.database.read() as session:
            coming = [
                *session.scalars(select(League.settings).where(League.status == "open")),
                *session.scalars(select(Ladder.settings).where(Ladder.next_at.is_not(None))),
            ]
        return max(
            [self._site.options.qualifying_deadline_ms, *(settings.deadline_ms for settings in coming)]
        )

    def _record(self, version_id: int, trial: Trial) -> None:
        log.info("A version has its verdict", extra={"version_id": version_id, "ready": not trial.failure})
        with self._site.database.write() as session:
            version = session.get_one(Version, version_id)
            version.info, version.seat_bytes = trial.info, trial.seat_bytes
            if trial.failure:
                version.status, version.reason = "rejected", trial.failure.problem
            else:
                version.status, version.reply_ms = "ready", round(statistics.fmean(trial.seconds) * 1000, 3)
