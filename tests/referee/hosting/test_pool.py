"""The real pool and schedule, with seats that only keep the accounts."""

from collections import deque
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting import pool as pool_module
from referee.hosting.conditions import Conditions
from referee.hosting.instance import MB
from referee.hosting.memory import plan_memory
from referee.hosting.pool import Booking, SeatPool
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.planner import Capacity, Plan, Planner

SEAT = 34 * MB
TERMS = Conditions(Rules(), 500)


@pytest.mark.parametrize(("machine_gb", "cores"), [(8, 8), (16, 4)])
def test_fifty_bots_stay_in_the_budget_with_under_1000_container_starts_a_pass(
    monkeypatch, machine_gb, cores
):
    groups = []

    class SeatGroup:
        def __init__(self, launch, conditions):
            self.instances, self.reusable, self.memory = {}, True, 0
            groups.append(self)

        def fill(self):
            self.instances, self.memory = {0: None}, 4 * 520 * MB

        def rest(self):
            self.memory = 4 * SEAT
            return self.memory

        def stop(self):
            self.instances, self.memory = {}, 0

    monkeypatch.setattr(pool_module, "SeatGroup", SeatGroup)
    host = SimpleNamespace(bot_memory=512 * MB, reaper=SimpleNamespace(closed=False), launch=print)
    pool = SeatPool(host, int(machine_gb * 1024 * 0.8))
    entrants = tuple(
        Entrant(f"bot {i}", Source("docker", str(i)), Info(1), seat_bytes=SEAT) for i in range(50)
    )
    planner = Planner(Plan("key", entrants, TERMS, 1, ((1, "seed"),)))
    planner.arrange(plan_memory(pool.budget, 512 * MB, [(e.source, SEAT) for e in entrants], TERMS, cores))

    tables = deque()
    while not planner.finished:
        while len(tables) < cores and (batch := planner.next_batch(Capacity(cores, Need.SANDBOX, {}), 0)):
            seated = ExitStack()
            for group in seated.enter_context(
                pool.table([Booking("key", e.name, e.source, TERMS) for e in batch.entrants])
            ):
                group.fill()
            tables.append((batch, seated))
            assert sum(group.memory for group in groups) <= pool.budget
        batch, seated = tables.popleft()
        seated.close()
        assert planner.accept(batch, PlayedSet(1, [], []))
        planner.close(batch, Outcome(1), 0)
    assert planner.sets_done == 1225
    assert len(groups) * 4 * 2 < 1000
