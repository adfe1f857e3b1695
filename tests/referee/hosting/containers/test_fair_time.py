"""No bot can take another's CPU, or the referee's. Run these in .ci/vm too, for cgroup v2 and systemd."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from secrets import token_hex

import pytest

from protocol.rules import Rules
from referee.conformance.trial import try_bot
from referee.hosting import machine as machine_module
from referee.hosting.arguments import parse_source
from referee.hosting.conditions import Conditions
from referee.hosting.cores import usable_cores, usable_cpus
from referee.hosting.machine import Machine
from referee.hosting.seat_connection import connect_to_seat
from referee.hosting.seat_group import Booking
from referee.table.clock import Clock, run
from tests.containers import DEADLINE_MS, SLOWDOWN, TIMING, containers_of, docker, owner_of
from tests.running import PIKK, ROOT, eventually, need, records, start_pikk

THOUGHT_MS = 0.5 * DEADLINE_MS
"""With only an equal share beside the burner's two seats, this would take three times as long."""
# From its last practice move on, it keeps four processes busy. It draws slowly, so as to be given the core.
BURNS = f"""
    def burn(call):
        for _ in range(4 * (call.number == 2)):
            if not os.fork():
                time.sleep(1)
                while True:
                    pass
        time.sleep({DEADLINE_MS / 2500} * (call.endpoint == "draw" and call.number < 10))
    serve(burn)
"""
THINKS = f"""
    def think(call):
        until = time.thread_time() + {THOUGHT_MS / 1000} * (call.endpoint == "bid")
        while time.thread_time() < until:
            pass
    serve(think)
"""
TABLES = min(usable_cores(), 4)


def burner_league(bot_image, out):
    bots = f"burner=docker:{bot_image(BURNS)}", f"thinker=docker:{bot_image(THINKS)}"
    options = "--players", 2, "--sets", TABLES, "--workers", TABLES, "--rule", "max_hands=1", *TIMING
    return ["league", *bots, *map(str, options), "--out", str(out)]


def assert_fair(command, out):
    done = subprocess.run(command, capture_output=True, text=True, timeout=200 * SLOWDOWN)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    games = records(out)
    faults = [
        fault for game in games for fault in game["faults"] if game["seats"][fault["seat"]] == "thinker"
    ]
    assert (len(games), faults) == (2 * TABLES, [])
    # A referee that is starved takes itself for paused, and leaves that time off the bot's clock.
    thought = [game["reply_times"][game["seats"].index("thinker")]["max_ms"] for game in games]
    assert min(thought) > 0.6 * THOUGHT_MS, thought


@pytest.mark.alone
def test_a_burner_at_every_table_starves_neither_its_opponent_nor_the_referee(tmp_path, bot_image):
    assert_fair([*PIKK, *burner_league(bot_image, tmp_path)], tmp_path)


@pytest.mark.alone
def test_nor_a_referee_that_runs_under_compose(tmp_path, bot_image, base_image):
    plugin = subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    need(plugin or shutil.which("docker-compose"), "Docker Compose")
    # This machine's Python and checkout stand in for the server's image, which takes minutes to build.
    folders = {"/usr/lib", sys.prefix, f"{sys.base_prefix}/bin", f"{sys.base_prefix}/lib", str(ROOT)}
    service = {
        "image": base_image,
        "volumes": [*(f"{folder}:{folder}:ro" for folder in folders), f"{tmp_path}:{tmp_path}"],
        "environment": {"PATH": f"{sys.prefix}/bin:/usr/bin"},
    }
    (override := tmp_path / "override.yml").write_text(json.dumps({"services": {"pikk": service}}))
    compose = [*(["docker", "compose"] if plugin else ["docker-compose"]), "-p", f"pikk-test-{token_hex(4)}"]
    compose += ["-f", ROOT / "docker-compose.yml", "-f", override]
    try:
        league = burner_league(bot_image, tmp_path / "out")
        assert_fair([*compose, "run", "--rm", "-T", "pikk", *league], tmp_path / "out")
    finally:
        subprocess.run([*compose, "down", "--volumes", "--remove-orphans"], capture_output=True)


def test_two_referees_pin_their_tables_to_different_cores(tmp_path, bot_image, mock_bot):
    need(usable_cores() > 1, "two cores")
    image, folders = bot_image(), [tmp_path / "one", tmp_path / "two"]
    # The rival takes minutes over its first move, so both tables stay in play. Other tests' cores do not count.
    rival, apart = mock_bot(lambda call: time.sleep(300)), {"PIKK_CORES_DIR": str(tmp_path)}
    options = (
        f"docker:{image}",
        rival.url,
        "--players",
        2,
        "--workers",
        1,
        "--deadline-ms",
        60_000,
        *TIMING[2:],
    )
    leagues = [start_pikk("league", *options, "--out", out, env=apart) for out in folders]
    try:
        eventually(lambda: rival.open == 2, 60 * SLOWDOWN)
        pinned = [
            {
                *docker(
                    "inspect", "-f", "{{.HostConfig.CpusetCpus}}", *containers_of(out, f"ancestor={image}")
                ).split()
            }
            for out in folders
        ]
    finally:
        for league in leagues:
            league.terminate()
            league.communicate()
    assert sorted(map(list, pinned)) == [[str(cpu)] for cpu in usable_cpus()[:2]]


@pytest.fixture
def one_core(tmp_path, monkeypatch):
    """A machine with one core."""
    monkeypatch.setattr(machine_module, "usable_cpus", lambda: usable_cpus()[:1])
    monkeypatch.setenv("PIKK_CORES_DIR", str(tmp_path))
    with closing(Machine(tmp_path, owner_of(tmp_path), 200)) as machine:
        yield machine


BURNS_WHEN_RAISED = """
    def burn(call):
        if call.endpoint != "blind":
            return None
        [weight] = filter(os.path.exists, ["/sys/fs/cgroup/cpu.weight", "/sys/fs/cgroup/cpu/cpu.shares"])
        while int(open(weight).read()) < 10_000:
            time.sleep(0.05)
        began, used = time.monotonic(), time.process_time()
        while time.process_time() < used + 2:
            pass
        return http([began, time.monotonic()])
    serve(burn)
"""
TICKS = """
import time
while True:
    until = time.process_time() + 0.01
    while time.process_time() < until:
        pass
    print(time.monotonic(), flush=True)
"""


def test_a_burner_with_the_greatest_weight_leaves_other_containers_their_share(
    one_core, bot_image, base_image
):
    """An ordinary container is where the referee is under Compose, and beside Docker itself under systemd."""

    async def ask(address):
        with Clock(20_000 * SLOWDOWN) as clock:
            return json.loads((await connect_to_seat(address, clock).ask("blind", b"{}"))[0].body)

    source = parse_source(f"docker:{bot_image(BURNS_WHEN_RAISED)}")
    conditions = Conditions(Rules(2), DEADLINE_MS, 30 * SLOWDOWN)
    with one_core.table([Booking("league", "log", source, conditions)]) as ([group], core):
        group.start(core, seats=1)
        other = docker(
            "run", "-d", "--network=none", f"--cpuset-cpus={core.cpu}", base_image, "python3", "-c", TICKS
        )
        try:
            eventually(lambda: docker("logs", other), 60 * SLOWDOWN)
            began, ended = run(ask(group.addresses[0]))
            ticks = [float(tick) for tick in docker("logs", other).split()]
        finally:
            docker("rm", "--force", other)
    # While the burner used 2 s, the other should have used about as much. Beside it in one cgroup, it gets 1%.
    seconds = 0.01 * sum(began < tick < ended for tick in ticks)
    print(f"The other container used {seconds:.2f} s")
    assert seconds > 0.2


def qualify(machine, image, startup_seconds=30 * SLOWDOWN):
    conditions = Conditions(Rules(), DEADLINE_MS, startup_seconds, trial=True)
    return try_bot(parse_source(f"docker:{image}"), "log", conditions, machine)


@pytest.mark.alone
def test_a_version_that_is_checked_beside_a_burner_has_the_cpu_while_it_thinks(one_core, bot_image):
    thinker = bot_image(THINKS.replace('call.endpoint == "bid"', "call.number in (4, 5, 6)"))
    conditions = Conditions(Rules(2), DEADLINE_MS, 30 * SLOWDOWN)
    with one_core.table(
        [Booking("league", "log", parse_source(f"docker:{bot_image(BURNS)}"), conditions)]
    ) as table:
        table.groups[0].start(table.core)
        table.core.release()
        trial = qualify(one_core, thinker)
    assert (trial.failure, max(trial.seconds) * 1000 > 0.6 * THOUGHT_MS) == (None, True)


def test_a_version_that_only_waits_leaves_the_core_to_others(one_core, bot_image, tmp_path):
    waits, works = bot_image("time.sleep(900)"), bot_image()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(qualify, one_core, waits, 600)
        [container] = eventually(
            lambda: containers_of(tmp_path, f"ancestor={waits}", "status=running"), 60 * SLOWDOWN
        )
        try:
            assert not qualify(one_core, works).failure
            assert not waiting.done()
            eventually(lambda: not any(claim.held for claim in one_core._cores.claims))
        finally:
            docker("kill", container)


def test_a_version_that_serves_on_another_port_is_rejected_early(one_core, bot_image):
    problem = qualify(one_core, bot_image("MockBot(port=5000); time.sleep(900)"), 3600).failure.problem
    assert "on the wrong port; it opened port 5000, but must listen on port 8080" in problem


def test_but_not_one_that_opens_another_port_first(one_core, bot_image):
    image = bot_image(f"helper = socket.create_server(('', 5000)); time.sleep({8 * SLOWDOWN}); serve()")
    assert not qualify(one_core, image).failure
