import json
import signal
import sys

import psutil
import pytest

from referee.hosting.log import HEAD_BYTES, TAIL_BYTES
from tests.containers import SLOWDOWN, TIMING, containers_of, docker, inspect, owner_of
from tests.running import SHORT, bot_file, eventually, free_port, league, records, start_pikk

TWO = ("--players", 2, "--sets", 1, *SHORT, *TIMING)

PROBE = """
    def can(action):
        try:
            action()
            return True
        except OSError:
            return False

    def fill(path):
        with open(path, "wb") as file:
            for _ in range(200):
                file.write(bytes(1 << 20))

    found = {{
        "uid": os.getuid(),
        "status": [line.split() for line in open("/proc/self/status") if line.startswith(("CapBnd", "NoNewPrivs"))],
        "interfaces": [name for _, name in socket.if_nameindex()],
        "reaches": can(lambda: socket.create_connection(("127.0.0.1", {port}), 1)),
        "writes": [f for f in ("/open", "/full", "/empty", "/tmp", os.environ["HOME"]) if can(lambda: open(f + "/x", "w"))],
        "kept": open("/full/weights").read().strip(),
        "fills": can(lambda: fill("/empty/x")),
    }}
    print(json.dumps(found), flush=True)
    os.remove("/empty/x")
    for _ in range(200):
        print("x" * 100_000)
    serve()
"""


def test_a_bot_built_as_root_plays_with_no_rights_and_no_network(tmp_path, bot_image, mock_bot):
    rival = mock_bot()
    image = bot_image(
        PROBE.format(port=rival.port),
        "RUN mkdir -m 777 /open /full && echo 42 > /full/weights && echo toor:x:0:0::/:/bin/sh >> /etc/passwd",
        "VOLUME /full /empty",
        "USER toor",
    )
    volumes = docker("volume", "ls", "-q", "--filter", f"label=pikk.site={owner_of(tmp_path)}")
    games = league(tmp_path, f"probe=docker:{image}", rival.url, *TWO)
    assert [game["faults"] for game in games] == [[], []]
    log = (tmp_path / "logs/probe.log").read_text()
    assert json.loads(log.partition("\n")[0]) == {
        "uid": 65534,
        "status": [["CapBnd:", "0" * 16], ["NoNewPrivs:", "1"]],
        "interfaces": ["lo"],
        "reaches": False,
        "writes": ["/empty", "/tmp", "/tmp"],
        "kept": "42",
        "fills": False,
    }
    assert len(log) < HEAD_BYTES + TAIL_BYTES + 200
    left, owner = containers_of(tmp_path), owner_of(tmp_path)
    assert (left, docker("volume", "ls", "-q", "--filter", f"label=pikk.site={owner}")) == ([], volumes)


REMEMBERS = """
    def remember(call):
        if call.endpoint != "bid":
            return None
        # It keeps every hand in memory and on disk, and bids 9 if it knows cards of this deal from another seat.
        mine = set(call.body["cards"])
        with open(NOTES, "a+") as notes:
            print(call.body["hand_number"], *mine, file=notes, flush=True)
            notes.seek(0)
            others = [set(line.split()) for line in notes if line.split()[0] == str(call.body["hand_number"])]
        return http({"bid": 9 if any(mine.isdisjoint(other) for other in others) else 3})
    serve(remember)
"""


def test_a_bot_that_remembers_cards_learns_them_at_a_url_but_not_in_the_sandbox(
    tmp_path, bot_image, mock_bot
):
    def cheated(out, source):
        games = league(tmp_path / out, f"cheat={source}", mock_bot().url, "--sets", 1, *SHORT, *TIMING)
        assert not any(game["faults"] for game in games)
        return any(9 in hand["bids"] for game in games for hand in game["hands"])

    port = free_port()
    script = bot_file(tmp_path / "cheat.py", f"    NOTES = {str(tmp_path / 'notes')!r}{REMEMBERS}")
    server = psutil.Popen([sys.executable, script], env={"PORT": str(port)})
    try:
        assert cheated("open", f"http://127.0.0.1:{port}")
    finally:
        server.kill()
        server.wait()
    image = bot_image(f"    NOTES = '/tmp/notes'{REMEMBERS}", "VOLUME /tmp")
    assert not cheated("sandboxed", f"docker:{image}")


def test_a_container_that_crashes_is_replaced(tmp_path, bot_image, mock_bot):
    image = bot_image(
        "serve(lambda call: os._exit(7) if call.number > 2 and call.endpoint == 'bid' and call.body['hand_number'] == 2 else None)"
    )
    games = league(tmp_path, f"docker:{image}", mock_bot().url, *TWO)
    assert [[fault["detail"] for fault in game["faults"]] for game in games] == [
        ["the bot exited with status 7; see its log"]
    ] * 2


@pytest.mark.parametrize("command", ["kill", "pause", "rm --force"])
def test_a_container_that_is_stopped_from_outside_costs_its_bot_nothing(
    tmp_path, bot_image, mock_bot, command
):
    image, stopped = bot_image(), []

    def stop_the_other_bot(call):
        if call.number == 3:
            bots = containers_of(tmp_path, f"ancestor={image}", "status=running")
            stopped.extend(docker(*command.split(), *bots).split())

    options = "--players", 2, "--sets", 1, *SHORT, "--deadline-ms", 2000 * SLOWDOWN, *TIMING[2:]
    games = league(tmp_path, f"docker:{image}", mock_bot(stop_the_other_bot).url, *options)
    assert (len(stopped), [game["faults"] for game in games]) == (2, [[], []])


def test_a_bot_that_kills_itself_cannot_have_its_set_played_again(tmp_path, bot_image, mock_bot):
    image = bot_image(
        "serve(lambda call: os.kill(os.getpid(), 9) if call.number > 2 and call.endpoint == 'bid' and call.body['hand_number'] == 2 else None)"
    )
    games = league(tmp_path, f"docker:{image}", mock_bot().url, *TWO)
    assert [[fault["kind"] for fault in game["faults"]] for game in games] == [["unreachable"]] * 2


def test_containers_are_limited_and_labelled_and_only_our_own_are_removed(
    tmp_path, bot_image, base_image, mock_bot
):
    image = bot_image()
    arguments = [
        "league",
        f"docker:{image}",
        mock_bot(keep_calls=False).url,
        "--players",
        2,
        "--sets",
        9999,
        *SHORT,
        *TIMING,
    ]
    foreign = docker("create", "--label", "pikk.site=another-site", base_image, "true")
    stale = docker("create", "--label", f"pikk.site={owner_of(tmp_path)}", base_image, "true")
    try:
        running = start_pikk(*arguments, "--workers", 1, "--out", tmp_path)
        eventually(lambda: records(tmp_path), 60 * SLOWDOWN)
        ours = [inspect(container) for container in containers_of(tmp_path)]
        running.send_signal(signal.SIGKILL)
        running.communicate()
        assert (len(ours), stale in [container["Id"] for container in ours]) == (4, False)
        for host in (container["HostConfig"] for container in ours if container["Image"] == image):
            assert (host["Memory"], host["MemorySwap"], host["PidsLimit"]) == (512 << 20, 512 << 20, 256)
            assert (host["NetworkMode"], host["CpusetCpus"].isdecimal(), host["Binds"]) == (
                "none",
                True,
                None,
            )
        eventually(lambda: not containers_of(tmp_path))
    finally:
        docker("rm", foreign)
