"""The real pool and schedule, with seats that only keep the accounts."""

from collections import deque
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting import pool as pool_module
from referee.hosting.crew import Terms
from referee.hosting.instance import MB
from referee.hosting.pool import Booking, Pool, fit_in
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.schedule import Plan, Room, Schedule

SEAT = 34 * MB
TERMS = Terms(Rules(), 500)


@pytest.mark.parametrize(("machine_gb", "cores"), [(8, 8), (16, 4)])
def test_fifty_bots_stay_in_the_budget_with_under_1000_container_starts_a_pass(
    monkeypatch, machine_gb, cores
):
    crews = []

    class Crew:
        def __init__(self, launch, terms):
            self.instances, self.reusable, self.memory = {}, True, 0
            crews.append(self)

        def fill(self):
            self.instances, self.memory = {0: None}, 4 * 520 * MB

        def rest(self):
            self.memory = 4 * SEAT
            return self.memory

        def stop(self):
            self.instances, self.memory = {}, 0

    monkeypatch.setattr(pool_module, "Crew", Crew)
    host = SimpleNamespace(bot_memory=512 * MB, keeper=SimpleNamespace(closed=False), launch=print)
    pool = Pool(host, int(machine_gb * 1024 * 0.8))
    entrants = tuple(
        Entrant(f"bot {i}", Source("docker", str(i)), Info(1), seat_bytes=SEAT) for i in range(50)
    )
    schedule = Schedule(Plan("key", entrants, TERMS, 1, ((1, "seed"),)))
    schedule.arrange(fit_in(pool.budget, 512 * MB, [(e.source, SEAT) for e in entrants], TERMS, cores))

    tables = deque()
    while not schedule.finished:
        while len(tables) < cores and (batch := schedule.next_batch(Room(cores, Need.SANDBOX, {}), 0)):
            seated = ExitStack()
            for crew in seated.enter_context(
                pool.table([Booking("key", e.name, e.source, TERMS) for e in batch.entrants])
            ):
                crew.fill()
            tables.append((batch, seated))
            assert sum(crew.memory for crew in crews) <= pool.budget
        batch, seated = tables.popleft()
        seated.close()
        assert schedule.accept(batch, PlayedSet(1, [], []))
        schedule.close(batch, Outcome(1), 0)
    assert schedule.sets_done == 1225
    assert len(crews) * 4 * 2 < 1000
