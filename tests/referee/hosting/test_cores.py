"""Each `Cores` here is one referee. They share nothing but a folder, as separate processes do."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from referee.hosting import core_locks, cores
from referee.hosting.cores import CoreClaim, Cores
from tests.running import eventually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="containers are pinned only on Linux")


class WouldWait(Exception):
    pass


def refuse_to_wait():
    raise WouldWait


@pytest.fixture
def referee(tmp_path):
    return lambda cpus=(0, 1): Cores(cpus, tmp_path, turn_seconds=0)


@pytest.fixture
def claim():
    made = []

    def claim(referee, trial=False, pinned=True, **options):
        made.append(CoreClaim(referee, trial=trial, pinned=pinned, **options))
        return made[-1]

    yield claim
    for one in made:
        one.release()


def holding(claim):
    claim.hold()
    return claim


def waiting(claim):
    threading.Thread(target=claim.hold, daemon=True).start()
    return claim


@on_linux
def test_two_referees_on_one_machine_use_different_cores(referee, claim):
    assert [holding(claim(referee())).cpu for _ in range(2)] == [0, 1]
    with pytest.raises(WouldWait):
        claim(referee(), check=refuse_to_wait).hold()


@on_linux
def test_a_table_that_loads_an_image_keeps_its_place(referee, claim):
    holding(claim(referee())).release()
    assert holding(claim(referee())).cpu == 1


@pytest.mark.parametrize("referees", [1, pytest.param(5, marks=on_linux)])
def test_more_tables_than_cores_take_turns_and_never_share(referee, referees):
    all_referees, at_core, turns = [referee() for _ in range(referees)], {0: [], 1: []}, [0] * 5

    def play(table):
        with closing(CoreClaim(all_referees[table % referees], trial=False, pinned=True)) as core:
            while min(turns) < 3:
                core.give_way()
                at_core[core.cpu].append(table)
                time.sleep(0.002)
                assert at_core[core.cpu].pop() == table and not at_core[core.cpu]
                turns[table] += 1

    with ThreadPoolExecutor(5) as threads:
        list(threads.map(play, range(5)))


def test_a_trial_takes_a_free_core_and_disturbs_no_table(referee, claim):
    ours = referee()
    table, first = holding(claim(ours)), holding(claim(ours, trial=True))
    second = waiting(claim(ours, trial=True))
    eventually(first.turn_is_over)
    assert (table.cpu, first.cpu, table.turn_is_over()) == (0, 1, False)
    first.release()
    eventually(lambda: second.held)
    assert second.cpu == 1


def test_with_a_table_on_every_core_trials_leave_the_first_to_the_leagues(referee, claim):
    ours = referee()
    tables = [holding(claim(ours)) for _ in range(2)]
    trials = [waiting(claim(ours, trial=True)) for _ in range(2)]
    eventually(tables[1].turn_is_over)
    assert not tables[0].turn_is_over()
    tables[1].release()
    eventually(lambda: any(trial.held for trial in trials))
    assert {trial.cpu for trial in trials} == {1, None}


def test_a_league_keeps_its_core_between_two_batches(referee, claim, monkeypatch):
    monkeypatch.setattr(cores, "_BETWEEN_BATCHES_SECONDS", 60)
    ours = referee()
    holding(CoreClaim(ours, trial=False, pinned=True)).close()
    assert holding(claim(ours, trial=True)).cpu == 1
    with pytest.raises(WouldWait):
        claim(ours, trial=True, check=refuse_to_wait).hold()


def test_a_table_that_shares_a_core_moves_to_one_that_becomes_free(referee, claim):
    ours, moves = referee(), []
    first = holding(claim(ours, moved=lambda: moves.append(first.cpu)))
    second = holding(CoreClaim(ours, trial=False, pinned=True))
    first.release()
    assert holding(claim(ours)).cpu == 0
    second.close()
    first.hold()
    assert moves == [1]


HOLDS_A_CORE = """
import os, pathlib, sys, time
from referee.hosting.cores import CoreClaim, Cores
os.chdir(sys.argv[1])
if os.geteuid() == 0:
    import fcntl
    os.setuid(65534)
CoreClaim(Cores([0], pathlib.Path()), trial=False, pinned=True).hold()
print(flush=True)
time.sleep(60)
"""


@on_linux
def test_another_users_core_is_respected_until_its_process_is_killed(referee, claim, tmp_path):
    tmp_path.chmod(0o755)
    with subprocess.Popen([sys.executable, "-c", HOLDS_A_CORE, tmp_path], stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline()
            with pytest.raises(WouldWait):
                claim(referee([0]), check=refuse_to_wait).hold()
        finally:
            other.kill()
    assert holding(claim(referee([0]), check=refuse_to_wait)).cpu == 0
    assert not any(tmp_path.iterdir())


@on_linux
def test_a_referee_that_is_suspended_holds_nobody_up_for_ever(referee, claim, monkeypatch):
    monkeypatch.setattr(core_locks, "STALE_SECONDS", 0.1)
    assert [holding(claim(referee([0]))).cpu for _ in range(2)] == [0, 0]
