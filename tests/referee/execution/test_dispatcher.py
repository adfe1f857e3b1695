from collections import Counter

from msgspec.structs import replace

from protocol.messages import Info
from protocol.rules import Rules
from referee.execution.dispatcher import ActiveLeague, Dispatcher, Rank, Share
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Outcome
from referee.league.plan import Plan
from referee.league.planner import Planner
from tests.fake_executor import FakeExecutor


class Rig:
    def __init__(self):
        self.now = 0
        self.executor = FakeExecutor(slots=1)
        self.dispatcher = Dispatcher(self.executor, lambda: self.now)
        self.stored = []

    def add(self, key, share=None):
        entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in "ab")
        plan = Plan(key, entrants, Conditions(Rules(max_hands=1), 500), 100, ((1, key),))
        self.dispatcher.add(league := ActiveLeague(Planner(plan), self.stored.append, share=share or Share()))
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


def test_a_team_gets_the_same_table_time_however_slow_it_is_and_however_often_it_submits():
    rig, used = Rig(), Counter()
    shares = {team: Share("ladder", team, rank=Rank.LADDER) for team in ("quick", "slow")}
    leagues = {team: rig.add(team, share) for team, share in shares.items()} | {"league": rig.add("league")}
    for _ in range(200):
        rig.dispatcher.step(0)
        team = rig.job.batch.league
        seconds = 20 if team == "slow" else 2
        used[team] += seconds
        rig.now += seconds
        rig.executor.end(rig.job, Outcome(seconds))
        rig.executor.slots = 0  # so that this step only takes in the outcome
        rig.dispatcher.step(0)
        rig.executor.slots = 1
        if team == "slow":
            rig.dispatcher.remove(leagues[team])
            leagues[team] = rig.add(team, shares[team])
    assert abs(used["quick"] - used["slow"]) <= 20
    assert abs(used["quick"] + used["slow"] - used["league"]) <= 20


def test_the_only_table_of_a_slow_run_is_not_cut_off_twice_in_a_row():
    rig = Rig()
    rig.add("slow", Share("ladder", "slow", rank=Rank.LADDER))
    holders = []
    for _ in range(2):
        rig.dispatcher.step(0)
        rig.now += 10
        newcomer = rig.add("new", Share("ladder", "new", rank=Rank.LADDER))
        for _ in range(5):
            rig.now += 1
            rig.dispatcher.step(0)
        holders.append(rig.job.batch.league)
        rig.dispatcher.remove(newcomer)
        rig.dispatcher.step(0)
    assert holders == ["new", "slow"]


def test_a_batch_whose_bots_are_still_starting_does_not_give_way():
    rig = Rig()
    rig.add("first")
    rig.dispatcher.step(0)
    rig.add("second")
    rig.now = 60
    rig.dispatcher.step(0)
    assert not rig.job.winding_down
