"""An executor that plays its batches in this process, one set at a time, when a test says so."""

from dataclasses import dataclass, field

import msgspec

from referee.execution.executor import WorkerState
from referee.game.sets import SetGame
from referee.hosting.memory import MemoryPlan
from referee.league.batch import Batch, Outcome, PlayedSet


def modest(name, turn):
    """Bids 3, and plays the first legal card."""
    return 3 if turn[1] == "bid" else turn[2][0]


def played_set(batch, deal, move=modest, silent=(), **more):
    """A set with real records. The `silent` bots fault on every turn."""
    rules, records = batch.conditions.rules, []
    for rotation in range(rules.sides):
        origin = msgspec.structs.replace(deal.origin, rotation=rotation)
        dealt = SetGame(deal.seed, origin, rules, batch.conditions.deadline_ms, batch.absent)
        while turn := dealt.game.turn:
            if (name := dealt.seats[turn[0]]) in silent:
                dealt.game.fault("unreachable", "the connection was refused")
            else:
                dealt.game.advance(move(name, turn))
        records.append(msgspec.json.encode(dealt.record()))
    called = [entrant.name for entrant in batch.entrants]
    return PlayedSet(deal.origin.set_number, records, [name for name in called if name in silent], **more)


@dataclass
class Job:
    batch: Batch
    post: object
    waiting: list = field(default_factory=list)
    winding_down: bool = False

    @property
    def called(self):
        return [entrant.name for entrant in self.batch.entrants]


class FakeExecutor:
    def __init__(self, slots=2, move=modest):
        self.slots = self.hosted_slots = slots
        self.move = move
        self.jobs = {}
        self.retired = []

    def play_set(self, job, silent=()):
        """Play the job's next set. The job ends after its last, after a silent one, or if it is winding down."""
        played = played_set(job.batch, job.waiting.pop(0), self.move, silent)
        job.post(played)
        if not job.waiting or played.silent or job.winding_down:
            self.end(job, Outcome(0.01))

    def play_all(self):
        while self.jobs:
            self.play_set(next(iter(self.jobs.values())))

    def end(self, job, outcome):
        del self.jobs[job.batch.id]
        job.post(outcome)

    def can_take(self, need):
        return len(self.jobs) < self.slots

    def states(self):
        return [WorkerState("Fake", self.slots, len(self.jobs), 0)]

    def plan_memory(self, entrants, conditions):
        return MemoryPlan()

    def submit(self, batch, post):
        self.jobs[batch.id] = Job(batch, post, list(batch.deals))

    def wind_down(self, batch_id):
        if job := self.jobs.get(batch_id):
            job.winding_down = True

    def cancel(self, batch_id):
        if job := self.jobs.get(batch_id):
            self.end(job, Outcome())

    def retire(self, league):
        self.retired.append(league)
