"""The real pool and planner, with seats that only keep the accounts."""

import threading
from collections import deque
from contextlib import ExitStack

import pytest

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting.conditions import Conditions
from referee.hosting.instance import MB
from referee.hosting.memory import plan_memory
from referee.hosting.pool import Booking, SeatPool
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.planner import Capacity, Plan, Planner

SEAT = 34 * MB
CONDITIONS = Conditions(Rules(), 500)


class CountedGroup:
    def __init__(self, booking):
        self.booking, self.instances, self.sound, self.awake = booking, {}, False, False
        self.memory = self.seat_bytes = 0

    def start(self):
        self.instances, self.sound, self.awake, self.memory = (
            dict.fromkeys(range(4)),
            True,
            True,
            4 * 520 * MB,
        )

    def rest(self):
        self.awake, self.seat_bytes, self.memory = False, SEAT, 4 * SEAT
        return True

    def stop(self):
        self.instances, self.memory = {}, 0


def booking(name, league="key"):
    return Booking(league, name, Source("docker", name), CONDITIONS)


def played(pool, booking):
    with pool.lend([booking]) as [group]:
        group.start()
    return group


@pytest.fixture
def pool():
    return SeatPool(64 * 1024 * MB, 512 * MB, CountedGroup)


def test_a_group_is_lent_again_unless_its_table_failed_or_its_league_is_over(pool):
    first = played(pool, booking("a"))
    assert played(pool, booking("a")) is first
    with pytest.raises(ZeroDivisionError), pool.lend([booking("a")]):
        raise ZeroDivisionError
    assert (first.instances, (second := played(pool, booking("a"))) is first) == ({}, False)
    with pool.lend([booking("a")]):
        pool.retire("key")
        assert second.instances
    assert not second.instances


def test_a_group_that_is_slow_to_pause_holds_up_no_other_table(pool):
    slow, pausing, paused = played(pool, booking("slow", "old")), threading.Event(), threading.Event()
    slow.rest = lambda: pausing.set() or paused.wait(30)
    (first := threading.Thread(target=played, args=[pool, booking("a")])).start()
    assert pausing.wait(30)
    assert played(pool, booking("b")).instances
    pool.retire("old")
    assert (first.is_alive(), bool(slow.instances)) == (True, True)
    paused.set()
    first.join()
    assert not slow.instances


@pytest.mark.slow
@pytest.mark.parametrize(("machine_gb", "cores"), [(8, 8), (16, 4)])
def test_fifty_bots_stay_in_the_budget_with_under_1000_container_starts_a_pass(machine_gb, cores):
    groups, budget = [], int(machine_gb * 1024 * 0.8) * MB
    pool = SeatPool(budget, 512 * MB, lambda booking: groups.append(CountedGroup(booking)) or groups[-1])
    entrants = tuple(
        Entrant(f"bot {i}", Source("docker", str(i)), Info(1), seat_bytes=SEAT) for i in range(50)
    )
    planner = Planner(Plan("key", entrants, CONDITIONS, 1, ((1, "seed"),)))
    planner.arrange(plan_memory(budget, 512 * MB, [(e.source, SEAT) for e in entrants], CONDITIONS, cores))

    tables = deque()
    while not planner.finished:
        while len(tables) < cores and (batch := planner.next_batch(Capacity(cores, Need.SANDBOX, {}), 0)):
            seated = ExitStack()
            for group in seated.enter_context(
                pool.lend([Booking("key", e.name, e.source, CONDITIONS) for e in batch.entrants])
            ):
                group.start()
            tables.append((batch, seated))
            assert sum(group.memory for group in groups) <= budget
        batch, seated = tables.popleft()
        seated.close()
        assert planner.accept(batch, PlayedSet(1, [], []))
        planner.close(batch, Outcome(1), 0)
    assert planner.sets_done == 1225
    assert len(groups) * 4 * 2 < 1000
