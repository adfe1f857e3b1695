import signal
import sys
from collections import defaultdict

import psutil
import pytest

from referee.hosting.cores import usable_cores
from referee.hosting.log import HEAD_BYTES, TAIL_BYTES, log_path
from tests.running import SHORT, bot_file, eventually, league, pikk, records, refusal, start_pikk

pytestmark = pytest.mark.slow

WITNESS = """
    def note(call):
        began = time.monotonic()
        time.sleep(0.001)
        with open("calls.txt", "a") as file:
            print(os.getpid(), call.body["game"], call.body["seat"], began, time.monotonic(), file=file)
    serve(note)
"""


def test_each_seat_is_its_own_process_and_no_more_think_than_there_are_cores(tmp_path):
    bot = bot_file(tmp_path / "witness.py", WITNESS)
    games = league(
        tmp_path / "out", f"a={bot}", f"b={bot}", "--sets", 6, "--workers", usable_cores() + 2, *SHORT
    )
    set_of = {game_id: game["set"] for game in games for game_id in game["game_ids"]}
    views, practice, moments = defaultdict(set), defaultdict(int), []
    for pid, game_id, seat, began, ended in map(str.split, (tmp_path / "calls.txt").read_text().splitlines()):
        if game_id in set_of:
            views[pid, set_of[game_id]].add((game_id, seat))
            moments += [(float(began), 1), (float(ended), -1)]
        else:
            practice[pid] += 1
    assert {len(seen) for seen in views.values()} == {1}
    assert set(practice.values()) == {2}
    thinking = 0
    for _, change in sorted(moments):
        thinking += change
        assert thinking <= usable_cores()


def test_a_command_that_dies_costs_a_fault_and_is_restarted(tmp_path, mock_bot):
    bot = bot_file(
        tmp_path / "mortal.py",
        f"""
        def die_once(call):
            if call.number == 6 and not os.path.exists({str(tmp_path / "died")!r}):
                os.mkdir({str(tmp_path / "died")!r})
                os._exit(7)
        serve(die_once)
        """,
    )
    games = league(tmp_path / "out", f"cmd:{sys.executable} {bot}", mock_bot().url, "--sets", 1, *SHORT)
    [fault] = [fault for game in games for fault in game["faults"]]
    assert (fault["kind"], "mortal" in games[0]["seats"]) == ("unreachable", True)
    assert "exited with status 7" in fault["detail"]


def test_a_slow_start_and_lazy_loading_are_off_the_clock(tmp_path, mock_bot):
    bot = bot_file(
        tmp_path / "lazy.py", "time.sleep(1.5)\nserve(lambda call: time.sleep(0.7 * (call.number < 3)))"
    )
    games = league(tmp_path / "out", bot, mock_bot().url, "--sets", 1, "--players", 2, *SHORT)
    assert [game["faults"] for game in games] == [[], []]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "import no_such_module",
            "exited with status 1 before it answered GET /; its last output was: ModuleNotFound",
        ),
        ("time.sleep(100)", "did not answer GET / within 2 s"),
        ("MockBot(); time.sleep(100)", "must use the one in the variable PORT"),
        ("serve(players=[4])", "cannot play with 2 players"),
    ],
)
def test_a_bot_that_does_not_come_up_is_explained(tmp_path, mock_bot, body, words):
    bots = bot_file(tmp_path / "mine.py", body), mock_bot().url
    message = refusal(
        pikk("league", *bots, "--players", 2, "--startup-seconds", 2, "--out", tmp_path / "out")
    )
    assert message.startswith("The bot mine ")
    assert words in message


def test_a_flood_of_output_is_cut_short_and_keeps_both_ends(tmp_path, mock_bot):
    body = "print('first')\nfor _ in range(500): print('x' * 100_000)\nprint('last')\nserve()"
    league(
        tmp_path / "out",
        bot_file(tmp_path / "loud.py", body),
        mock_bot().url,
        "--sets",
        1,
        "--players",
        2,
        *SHORT,
    )
    log = (tmp_path / "out/logs/loud.log").read_bytes()
    assert len(log) < HEAD_BYTES + TAIL_BYTES + 200
    assert log.startswith(b"first")
    assert b"cut short" in log
    assert log.endswith(b"last\n")


def test_a_name_cannot_choose_where_its_log_goes(tmp_path):
    paths = {log_path(tmp_path, name) for name in ["../a", "A", "a", "a/b", "con", "é", "ű"]}
    assert (len(paths), {path.parent for path in paths}) == (7, {tmp_path})


FORKER = """
    sleep = [sys.executable, "-c", "import time; time.sleep(200)"]
    children = [subprocess.Popen(sleep, env={}), subprocess.Popen(sleep, start_new_session=True)]
    orphan = subprocess.check_output(["sh", "-c", "setsid sleep 200 >/dev/null & echo $!"], text=True)
    with open("pids.txt", "a") as file:
        print(os.getpid(), *(child.pid for child in children), orphan, file=file)
    serve()
"""


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="the test's bot uses setsid")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_referee(tmp_path, mock_bot, stop):
    bots = bot_file(tmp_path / "forker.py", FORKER), mock_bot(keep_calls=False).url
    running = start_pikk("league", *bots, "--players", 2, "--sets", 9999, *SHORT, "--out", tmp_path)
    eventually(lambda: records(tmp_path))
    started = [psutil.Process(int(pid)) for pid in (tmp_path / "pids.txt").read_text().split()]
    started += psutil.Process(running.pid).children(recursive=True)
    running.send_signal(stop)
    running.communicate()
    eventually(lambda: not any(map(alive, started)), 20)
    assert not any(game["faults"] for game in records(tmp_path))


def test_a_seat_that_hangs_for_good_is_replaced(tmp_path, mock_bot):
    body = """
        from sample_bots import kit
        def bid(decision):
            if decision.hand_number == 2 and not os.path.exists("hung"):
                os.mkdir("hung")
                time.sleep(600)
            return 3
        kit.serve(bid, lambda decision: decision.legal[0])
    """
    games = league(
        tmp_path / "out",
        bot_file(tmp_path / "hangs.py", body),
        mock_bot().url,
        "--sets",
        2,
        "--players",
        2,
        "--workers",
        1,
        *SHORT,
    )
    assert [fault["kind"] for game in games for fault in game["faults"]] == ["timeout"]
