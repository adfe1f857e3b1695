"""Plays batches on this machine: it gets each a table, and has a worker process call the bots."""

import logging
import math
import pickle
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import structs

from referee.errors import BadInput, BotDown, DamagedUpload, RefereeFailure
from referee.execution.executor import WorkerState
from referee.execution.worker_process import (
    BetweenMoves,
    Faulted,
    Lease,
    SeatTrouble,
    SetBegins,
    ToParent,
    send,
)
from referee.hosting.conditions import Conditions
from referee.hosting.cores import CoreClaim, usable_cores
from referee.hosting.machine import Machine
from referee.hosting.memory import MemoryPlan, plan_memory
from referee.hosting.reaper import DETACHED
from referee.hosting.seat_group import Booking, SeatGroup
from referee.league.batch import Batch, Entrant, Need, Outcome, Post, SetSpec
from referee.table.clock import run
from referee.table.fault_report import output_of_move
from referee.table.greeting import greet

log = logging.getLogger(__name__)

_Groups = dict[str, SeatGroup]
_NOT_THE_BOTS_FAULT = (DamagedUpload, BadInput)
"""From starting a seat: the bot's stored upload is damaged, or its files have changed."""


class _GivenUp(Exception):
    """Ends a batch from wherever it has got to."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class _Worker:
    """The parent's end of a worker process."""

    def __init__(self) -> None:
        self._sending = threading.Lock()
        command = [sys.executable, "-P", "-c", "from referee.execution.worker_process import main; main()"]
        self.popen = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **DETACHED)

    def send(self, message: object) -> None:
        """If the process has died, `receive` will say so."""
        assert self.popen.stdin
        with self._sending, suppress(OSError, ValueError):
            send(self.popen.stdin, message)

    def receive(self) -> ToParent:
        assert self.popen.stdout
        try:
            message: ToParent = pickle.load(self.popen.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise RefereeFailure("A worker process died.") from error
        return message

    def stop(self) -> None:
        with suppress(OSError), self.popen:
            self.popen.kill()


class _Job:
    """A batch in hand. Other threads reach its worker only through here, and only while it is this batch's."""

    def __init__(self, batch: Batch, post: Post, until: float) -> None:
        self.batch, self.post = batch, post
        self.lease = Lease(until, winding_down=False)
        self.cut_off = False
        """Whether its worker was stopped in the middle of play."""
        self._cancelled = False
        self._worker: _Worker | None = None
        self._lock = threading.Lock()

    @property
    def wanted(self) -> bool:
        return not self._cancelled and time.monotonic() < self.lease.until

    def check_wanted(self) -> None:
        if not self.wanted:
            raise _GivenUp(Outcome())

    def change_lease(self, **changes: object) -> None:
        with self._lock:
            if self.wanted:
                self.lease = structs.replace(self.lease, **changes)
                if self._worker:
                    self._worker.send(self.lease)

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._worker:
                self._worker.popen.kill()

    def attach(self, worker: _Worker) -> None:
        with self._lock:
            self.check_wanted()
            self._worker = worker
            worker.send(self.lease)

    def detach(self) -> bool:
        """False if the worker may have been killed."""
        with self._lock:
            self._worker = None
            return self.wanted


class LocalExecutor:
    def __init__(self, slots: int, machine: Machine) -> None:
        self.slots = slots
        self.hosted_slots = min(slots, usable_cores())
        self.machine = machine
        self._sets = 0
        self._idle: list[_Worker] = []
        self._jobs: dict[str, _Job] = {}

    def warm_up(self) -> None:
        """Start a worker now, so that it loads while the bots are greeted."""
        self._idle.append(_Worker())

    def can_take(self, need: Need) -> bool:
        jobs = list(self._jobs.values())
        hosted = sum(bool(job.batch.need) for job in jobs)
        return len(jobs) < self.slots and (not need or hosted < self.hosted_slots)

    def states(self) -> list[WorkerState]:
        return [WorkerState("This machine", self.slots, len(self._jobs), self._sets)]

    def plan_memory(self, entrants: Sequence[Entrant], conditions: Conditions) -> MemoryPlan:
        machine, seats = self.machine, [(entrant.source, entrant.seat_bytes) for entrant in entrants]
        return plan_memory(machine.memory_budget, machine.bot_memory, seats, conditions, self.hosted_slots)

    def submit(self, batch: Batch, post: Post, until: float = math.inf) -> None:
        """Play a batch in the background. `post` gets each set as it ends, and last an outcome.

        No bot is called after the monotonic time `until`, unless that is extended.
        """
        job = self._jobs[batch.id] = _Job(batch, post, until)
        threading.Thread(target=self._work, args=[job], daemon=True).start()

    def extend(self, batch_id: str, until: float) -> None:
        if job := self._jobs.get(batch_id):
            job.change_lease(until=until)

    def wind_down(self, batch_id: str) -> None:
        """A bot whose seats are starting is let finish, so that they are warm for the next batch."""
        if job := self._jobs.get(batch_id):
            job.change_lease(winding_down=True)

    def cancel(self, batch_id: str) -> None:
        if job := self._jobs.get(batch_id):
            job.cancel()

    def retire(self, league: str) -> None:
        threading.Thread(target=self.machine.retire, args=[league], daemon=True).start()

    def close(self) -> None:
        # The workers go first. Were the bots to go first, a worker would blame them for it.
        for batch_id in list(self._jobs):
            self.cancel(batch_id)
        while self._idle:
            self._idle.pop().stop()
        self.machine.close()

    def _work(self, job: _Job) -> None:
        batch = job.batch
        try:
            outcome = self._seat_and_play(job)
        except _GivenUp as given_up:
            outcome = given_up.outcome
        except RefereeFailure as failure:
            outcome = Outcome(failure=str(failure) if job.wanted else None)
        except Exception as error:
            log.exception("A batch failed")
            outcome = Outcome(failure=f"The referee failed: {error!r}.")
        if job.cut_off and batch.remote:  # a URL bot may still be busy with our requests
            time.sleep(batch.conditions.deadline_ms / 1000)
        del self._jobs[batch.id]
        job.post(outcome)

    def _seat_and_play(self, job: _Job) -> Outcome:
        batch, seated = job.batch, False

        def check() -> None:
            job.check_wanted()
            if job.lease.winding_down and not seated:
                raise _GivenUp(Outcome())

        bookings = {
            entrant.name: Booking(batch.league, _log_name(entrant), entrant.source, batch.conditions)
            for entrant in batch.entrants
            if entrant.source.hosted
        }
        with self.machine.table(list(bookings.values()), check) as table:
            groups, seated, began = dict(zip(bookings, table.groups)), True, time.monotonic()
            # Returning, unlike raising, leaves the seats that did start warm.
            if refusal := _start_bots(job, groups, table.core):
                return refusal
            seating_seconds = time.monotonic() - began
            with self._worker_for(job) as worker:
                return Outcome(self._play(job, worker, groups, table.core), seating_seconds)

    @contextmanager
    def _worker_for(self, job: _Job) -> Iterator[_Worker]:
        worker = self._take_worker()
        job.cut_off = True
        try:
            job.attach(worker)
            yield worker
            job.cut_off = False
        finally:
            if job.detach() and not job.cut_off:
                self._idle.append(worker)
            else:
                worker.stop()

    def _take_worker(self) -> _Worker:
        with suppress(IndexError):
            while (worker := self._idle.pop()).popen.poll() is not None:
                worker.stop()
            return worker
        return _Worker()

    def _play(self, job: _Job, worker: _Worker, groups: _Groups, core: CoreClaim) -> float:
        """Serve the worker until the batch is over. Gives the seconds that it took."""
        batch = job.batch
        entrants = {entrant.name: entrant for entrant in batch.entrants}
        deals = {deal.origin.set_number: _identity(deal) for deal in batch.deals}
        seating = {
            name: groups[name].addresses
            if name in groups
            else [entrant.source.address] * batch.conditions.rules.players
            for name, entrant in entrants.items()
        }
        restarts: Counter[str] = Counter()  # hosted bots play one set at a time
        printed: dict[str, bytes] = {}
        worker.send((batch, seating))
        while not isinstance(message := worker.receive(), Outcome):
            if isinstance(message, BetweenMoves):
                core.give_way()
                worker.send(None)
            elif isinstance(message, SetBegins):
                for name, seat, game, known_as in message.seats:
                    if name in groups:
                        groups[name].instances[seat].output.begin_game(game, seat, known_as)
                worker.send(None)
            elif isinstance(message, Faulted):
                report = message.report
                output = output_of_move(printed.pop(message.name, b""), (report.hand_number, report.move))
                self.machine.report_fault(
                    _log_name(entrants[message.name]), structs.replace(report, output=output)
                )
            elif isinstance(message, SeatTrouble):
                try:
                    inquiry = groups[message.name].look_into(message.seat, message.fault, core)
                except _NOT_THE_BOTS_FAULT as error:
                    raise _GivenUp(Outcome(unplayable={message.name: str(error)})) from error
                restarts[message.name] += inquiry.restarted
                printed[message.name] = inquiry.output
                worker.send((inquiry.fault, inquiry.address))
            else:
                for name, group in groups.items():
                    group.note_set(deals[message.set_number], silent=name in message.silent)
                self._sets += 1
                job.post(structs.replace(message, restarts=dict(+restarts)))
                restarts.clear()
        if message.failure:
            raise RefereeFailure(message.failure)
        return message.seconds


def _start_bots(job: _Job, groups: _Groups, core: CoreClaim) -> Outcome | None:
    """Gives the batch's outcome if it is not to be played after all."""
    batch = job.batch
    # The doubtful go first, so that no group is started only to wait for them.
    for entrant in sorted(batch.entrants, key=lambda entrant: entrant.name not in batch.doubtful):
        job.check_wanted()
        if job.lease.winding_down:
            return Outcome()
        try:
            if group := groups.get(entrant.name):
                group.start(core, map(_identity, batch.deals))
            elif entrant.name in batch.doubtful:
                core.release()
                run(greet(entrant.source.address, batch.doubtful[entrant.name], job.check_wanted))
        except BotDown as down:
            return Outcome(down={entrant.name: str(down)})
        except _NOT_THE_BOTS_FAULT as error:
            return Outcome(unplayable={entrant.name: str(error)})
    return None


def _identity(deal: SetSpec) -> Hashable:
    return deal.origin.seed_hash, deal.origin.pairing, deal.origin.set_number


def _log_name(entrant: Entrant) -> str:
    return entrant.log or entrant.name
