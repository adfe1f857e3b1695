"""Under any order of results, failures, absences, pauses, withdrawals and restarts, each set counts once and the
league ends."""

import msgspec
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec.structs import replace

from protocol.messages import Info
from protocol.rules import Rules
from referee.game.records import Places, Summary
from referee.hosting.conditions import Conditions
from referee.hosting.memory import MemoryPlan
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.batch_size import Capacity
from referee.league.formats.knockout import champion
from referee.league.pairings import sets_a_pass
from referee.league.plan import Plan
from referee.league.planner import Planner
from referee.league.settings import FORMATS, Schedule

SLOTS = 3
ANY = st.integers(0, 11)


def games_of(batch, origin):
    """The bots place in order of name, behind which come the absent."""
    order = sorted(origin.pairing, key=lambda name: name in batch.absent)
    places = Places(tuple(order.index(name) + 1 for name in origin.pairing))
    absent = tuple(side for side, name in enumerate(origin.pairing) if name in batch.absent)
    return [Summary(origin.set_number, origin.pairing, places, absent=absent)] * len(origin.pairing)


class League(RuleBasedStateMachine):
    @initialize(
        players=st.sampled_from([3, 4]),
        bots=st.integers(3, 5),
        sets=st.integers(1, 5),
        block=st.sampled_from([None, 2]),
        format_=st.sampled_from(FORMATS),
    )
    def start(self, players, bots, sets, block, format_):
        sources = [Source("sample", "random"), Source("url", "http://127.0.0.1:9")]
        entrants = tuple(
            Entrant(name, sources[i % 2], Info(1, concurrency=4)) for i, name in enumerate("abcde"[:bots])
        )
        rules = Rules(4 if format_ == "knockout" else players)
        schedule = Schedule(format_, 12 * sets if format_ == "adaptive" else None)
        self.plan = Plan("key", entrants, Conditions(rules, 500), sets, ((1, "seed"),), schedule=schedule)
        self.memory = MemoryPlan(block=block)
        self.stored, self.now, self.ever_withdrawn = {}, 0, False
        self.restart()

    @rule()
    def restart(self):
        self.planner, self.out = Planner(self.plan), []
        self.planner.arrange(self.memory)
        for (pairing, number), (round_, games) in self.stored.items():
            assert self.planner.restore(pairing, number, round_, games)

    @rule(seconds=st.sampled_from([0, 0, 40]))
    def send(self, seconds):
        self.now += seconds
        while len(self.out) < SLOTS and (
            batch := self.planner.next_batch(Capacity(SLOTS, Need.CORE, {}), self.now)
        ):
            for deal in batch.deals:
                key = deal.origin.pairing, deal.origin.set_number
                assert key not in self.stored and self.plan.withdrawn.isdisjoint(key[0])
                assert not any(deal in other.deals for other, _ in self.out)
            self.out.append((batch, list(batch.deals)))

    @precondition(lambda self: self.out)
    @rule(which=ANY, silent=st.sampled_from([0, 0, 1, 2]), twice=st.booleans())
    def report_a_set(self, which, silent, twice):
        batch, waiting = self.out[which % len(self.out)]
        origin = waiting.pop(which % len(waiting)).origin
        games = games_of(batch, origin)
        played = PlayedSet(
            origin.set_number, [*map(msgspec.json.encode, games)], [e.name for e in batch.entrants][:silent]
        )
        for _ in range(1 + twice):
            if self.planner.accept(batch, played):
                assert (origin.pairing, origin.set_number) not in self.stored
                self.stored[origin.pairing, origin.set_number] = origin.round, games
        if not waiting or played.silent:
            self.end_a_batch(which, "played")

    @precondition(lambda self: self.out)
    @rule(which=ANY, how=st.sampled_from(["played", "lost", "failure", "down", "unplayable"]))
    def end_a_batch(self, which, how):
        batch, _ = self.out.pop(which % len(self.out))
        blamed = {entrant.name: "trouble" for entrant in batch.entrants[which % 2 :][:1]}
        fields = {"played": {"seconds": 0.01}, "lost": {}, "failure": {"failure": "It broke."}}.get(
            how, {how: blamed}
        )
        self.planner.close(batch, Outcome(**fields), self.now)

    @rule()
    def resume(self):
        self.planner.resume()

    @rule(name=st.sampled_from("abc"))
    def withdraw_or_bring_back(self, name):
        self.ever_withdrawn = True
        self.revise(withdrawn=self.plan.withdrawn ^ {name})

    @rule()
    def add_a_set(self):
        self.revise(sets=min(self.plan.sets + 1, 6))

    def revise(self, **changes):
        self.plan = replace(self.plan, **changes)
        self.planner.revise(self.plan)

    @invariant()
    def the_counts_are_those_of_the_stored_sets(self):
        plan = self.plan
        assert self.planner.sets_done == sum(plan.withdrawn.isdisjoint(pairing) for pairing, _ in self.stored)
        if plan.schedule.format == "round-robin":
            assert self.planner.sets_total == plan.sets * sets_a_pass(plan.names, plan.withdrawn, plan.sides)
        elif plan.schedule.games and not self.ever_withdrawn:
            assert self.planner.sets_total * plan.sides <= plan.schedule.games

    def teardown(self):
        if not hasattr(self, "planner"):
            return
        for _ in range(200):
            self.resume()
            self.send(40)
            if not self.out:
                break
            self.report_a_set(0, 0, False)
        assert self.planner.finished
        if self.plan.schedule.format == "knockout":
            assert champion(self.planner.format.bracket())
        assert self.planner.sets_done == self.planner.sets_total


TestLeague = League.TestCase
TestLeague.settings = settings(
    max_examples=100,
    stateful_step_count=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
