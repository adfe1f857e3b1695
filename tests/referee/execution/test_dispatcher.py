from msgspec.structs import replace

from protocol.messages import Info
from protocol.rules import Rules
from referee.execution.dispatcher import ActiveLeague, Dispatcher
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant
from referee.league.plan import Plan
from referee.league.planner import Planner
from tests.fake_executor import FakeExecutor


class Rig:
    def __init__(self):
        self.now = 0
        self.executor = FakeExecutor(slots=1)
        self.dispatcher = Dispatcher(self.executor, lambda: self.now)
        self.stored = []

    def add(self, key):
        entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in "ab")
        plan = Plan(key, entrants, Conditions(Rules(max_hands=1), 500), 100, ((1, key),))
        self.dispatcher.add(league := ActiveLeague(Planner(plan), self.stored.append))
        return league

    def play_set(self):
        self.dispatcher.step(0)
        self.executor.play_set(self.job)
        self.dispatcher.step(0)

    def in_a_long_batch(self):
        league = self.add("first")
        self.play_set()
        self.play_set()
        assert len(self.job.waiting) > 50
        return league

    @property
    def job(self):
        [job] = self.executor.jobs.values()
        return job


def test_a_league_that_is_stopping_ends_with_the_set_in_play_and_keeps_it():
    rig = Rig()
    league = rig.in_a_long_batch()
    league.stopping = True
    rig.play_set()
    rig.dispatcher.step(0)
    assert (len(rig.stored), league.batches, rig.executor.jobs) == (3, 0, {})


def test_a_withdrawn_bots_batch_ends_with_the_set_in_play():
    rig = Rig()
    planner = rig.in_a_long_batch().planner
    planner.revise(replace(planner.plan, withdrawn=frozenset("a")))
    rig.play_set()
    assert planner.finished


def test_a_long_batch_gives_way_to_a_league_that_has_no_table():
    rig = Rig()
    rig.in_a_long_batch()
    rig.now = 60
    rig.play_set()
    assert rig.job.batch.league == "first" and not rig.job.winding_down
    rig.add("second")
    rig.play_set()
    rig.dispatcher.step(0)
    assert rig.job.batch.league == "second"
