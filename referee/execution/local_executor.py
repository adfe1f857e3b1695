"""This machine's workers: seats the bots of a batch, and has a worker process play it."""

import logging
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from referee.errors import BotDown, RefereeFailure
from referee.execution.executor import WorkerState
from referee.execution.worker_process import Lease, SeatTrouble, WindDown, send
from referee.hosting.conditions import Conditions
from referee.hosting.cores import usable_cores
from referee.hosting.machine import Machine
from referee.hosting.memory import MemoryPlan, plan_memory
from referee.hosting.pool import Booking
from referee.hosting.reaper import DETACHED, MARK, Reaper
from referee.hosting.seat_group import SeatGroup
from referee.league.batch import Batch, Entrant, Need, Outcome, PlayedSet, Post
from referee.table.address import Address
from referee.table.clock import run
from referee.table.greeting import greet
from referee.table.replies import BotFault

log = logging.getLogger(__name__)


class _Process:
    def __init__(self, reaper: Reaper) -> None:
        self._sending = threading.Lock()
        command = [sys.executable, "-P", "-c", "from referee.execution.worker_process import main; main()"]
        # A worker that is suspended cannot notice that its parent has gone, so the reaper must know it.
        marked = os.environ | {MARK: reaper.run}
        self.popen = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=marked, **DETACHED
        )

    def send(self, message: object) -> None:
        assert self.popen.stdin
        with self._sending:
            send(self.popen.stdin, message)

    def receive(self) -> PlayedSet | SeatTrouble | Outcome:
        assert self.popen.stdout
        message: PlayedSet | SeatTrouble | Outcome = pickle.load(self.popen.stdout)
        return message

    def stop(self) -> None:
        with suppress(OSError), self.popen:
            self.popen.kill()


@dataclass
class _Job:
    need: Need
    until: float
    winding_down: bool = False
    process: _Process | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def wanted(self) -> bool:
        return not self.cancelled.is_set() and time.monotonic() < self.until

    def check_wanted(self) -> None:
        if not self.wanted:
            raise RefereeFailure("The batch was called off.")


class LocalExecutor:
    def __init__(self, count: int, machine: Machine) -> None:
        self.slots = count
        self.hosted_slots = min(count, usable_cores())
        self.machine = machine
        self.pool, self.cores = machine.pool, machine.cores
        self._sets = 0
        self._idle: list[_Process] = []
        self._jobs: dict[str, _Job] = {}

    def warm_up(self) -> None:
        """Start a process now, so that it loads while the bots are greeted."""
        self._idle.append(_Process(self.pool.host.reaper))

    def can_take(self, need: Need) -> bool:
        jobs = list(self._jobs.values())
        return len(jobs) < self.slots and (
            not need or sum(bool(job.need) for job in jobs) < self.hosted_slots
        )

    def states(self) -> list[WorkerState]:
        return [WorkerState("This machine", self.slots, len(self._jobs), self._sets)]

    def plan_memory(self, entrants: Sequence[Entrant], conditions: Conditions) -> MemoryPlan:
        seats = [(entrant.source, entrant.seat_bytes) for entrant in entrants]
        return plan_memory(self.pool.budget, self.pool.host.bot_memory, seats, conditions, self.hosted_slots)

    def submit(self, batch: Batch, post: Post, until: float = math.inf) -> None:
        """Play a batch in the background. `post` gets each set as it ends, and last an outcome.

        No bot is called after the monotonic time `until`, unless that is extended.
        """
        job = self._jobs[batch.id] = _Job(batch.need, until)
        threading.Thread(target=self._work, args=[batch, job, post], daemon=True).start()

    def extend(self, batch_id: str, until: float) -> None:
        if (job := self._jobs.get(batch_id)) and job.wanted:
            job.until = until
            if process := job.process:
                with suppress(OSError, ValueError):
                    process.send(Lease(until))

    def wind_down(self, batch_id: str) -> None:
        if job := self._jobs.get(batch_id):
            job.winding_down = True
            if process := job.process:
                with suppress(OSError, ValueError):
                    process.send(WindDown(batch_id))

    def cancel(self, batch_id: str) -> None:
        if job := self._jobs.get(batch_id):
            job.cancelled.set()
            if job.process:
                job.process.popen.kill()

    def retire(self, league: str) -> None:
        threading.Thread(target=self.pool.retire, args=[league], daemon=True).start()

    def close(self) -> None:
        # The workers go first. Were the bots to go first, a worker would blame them for it.
        for batch_id in list(self._jobs):
            self.cancel(batch_id)
        while self._idle:
            self._idle.pop().stop()
        self.pool.close()

    def _work(self, batch: Batch, job: _Job, post: Post) -> None:
        try:
            outcome = self._seat_and_play(batch, job, post)
        except RefereeFailure as failure:
            outcome = Outcome(failure=str(failure) if job.wanted else None)
        except Exception as error:
            log.exception("A batch failed")
            outcome = Outcome(failure=f"The referee failed: {error!r}.")
        if job.process and batch.remote:  # cut off: a URL bot may still be busy with our requests
            time.sleep(batch.conditions.deadline_ms / 1000)
        del self._jobs[batch.id]
        post(outcome)

    def _seat_and_play(self, batch: Batch, job: _Job, post: Post) -> Outcome:
        hosted = [entrant for entrant in batch.entrants if entrant.source.hosted]
        bookings = [Booking(batch.league, e.log or e.name, e.source, batch.conditions) for e in hosted]
        with ExitStack() as stack:
            groups = dict(
                zip((entrant.name for entrant in hosted), stack.enter_context(self.pool.table(bookings)))
            )
            core = stack.enter_context(self.cores.claim()) if hosted else None
            began = time.monotonic()
            # The doubtful go first, so that no group is started only to wait for them.
            for entrant in sorted(batch.entrants, key=lambda entrant: entrant.name not in batch.doubtful):
                job.check_wanted()
                try:
                    if core and entrant.name in groups:
                        first, last = batch.deals[0].origin, batch.deals[-1].origin
                        groups[entrant.name].admit(
                            (first.seed_hash, first.pairing), first.set_number, last.set_number
                        )
                        groups[entrant.name].fill(batch.conditions.rules.players, core.cpu)
                    elif entrant.name in batch.doubtful:
                        run(greet(entrant.source.address, batch.doubtful[entrant.name], job.check_wanted))
                except BotDown as down:
                    if entrant.name in groups:
                        groups[entrant.name].reusable = False
                    return Outcome(down={entrant.name: str(down)})
            seating_seconds = time.monotonic() - began
            process = job.process = self._take_process()
            with self.cores.driven_by(core, process.popen.pid):
                outcome = self._play(batch, job, process, groups, post)
            job.process = None
            self._idle.append(process)
            return Outcome(outcome.seconds, seating_seconds)

    def _play(
        self, batch: Batch, job: _Job, process: _Process, groups: dict[str, SeatGroup], post: Post
    ) -> Outcome:
        seating = {entrant.name: _addresses(entrant, groups, batch) for entrant in batch.entrants}
        try:
            job.check_wanted()
            process.send(Lease(job.until))
            if job.winding_down:
                process.send(WindDown(batch.id))
            process.send((batch, seating))
            while not isinstance(message := process.receive(), Outcome):
                if isinstance(message, SeatTrouble):
                    process.send(_look_into(message, groups[message.name]))
                    continue
                for name in message.silent:
                    if name in groups:
                        groups[name].reusable = False
                self._sets += 1
                post(message)
            if message.failure:
                raise RefereeFailure(message.failure)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            process.stop()
            raise RefereeFailure("A worker process died.") from error
        except BaseException:
            process.stop()
            raise
        return message

    def _take_process(self) -> _Process:
        with suppress(IndexError):
            while (process := self._idle.pop()).popen.poll() is not None:
                process.stop()
            return process
        return _Process(self.pool.host.reaper)


def _addresses(entrant: Entrant, groups: dict[str, SeatGroup], batch: Batch) -> list[Address]:
    seats = range(batch.conditions.rules.players)
    if group := groups.get(entrant.name):
        return [group.instances[seat].address for seat in seats]
    return [entrant.source.address for _ in seats]


def _look_into(trouble: SeatTrouble, group: SeatGroup) -> tuple[BotFault, Address]:
    fault = trouble.fault
    group.instances[trouble.seat].check_host()
    if fault.lifeless and (ending := group.revive(trouble.seat)):
        fault = BotFault(fault.kind, f"the bot {ending}; see its log")
    return fault, group.instances[trouble.seat].address
