"""Runs each command that needs no Docker as a user would, on any system. `.ci/wine` runs it on Windows Python."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from secrets import token_hex

import psutil
import requests

PIKK = [sys.executable, "-P", "-m", "referee"]
TOKEN = token_hex(16)
ENVIRONMENT = os.environ | {"PIKK_ADMIN_TOKEN": TOKEN, "PIKK_TOKEN": TOKEN, "PYTHONUTF8": "0"}
SHORT = "--players 2 --rule max_hands=2 --deadline-ms 10000 --startup-seconds 120 --workers 1"
# Windows sends Ctrl-C to a whole console, so another process joins the command's console and presses it there.
PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def pikk(arguments: str) -> str:
    print("pikk", arguments, flush=True)
    command = [*PIKK, *arguments.split()]
    done = subprocess.run(
        command, env=ENVIRONMENT, capture_output=True, text=True, errors="replace", timeout=600
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout


def press_ctrl_c(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True)
    else:
        process.send_signal(signal.SIGINT)


@contextmanager
def running(
    arguments: str, stop: Callable[..., None] = press_ctrl_c, bots: int = 0
) -> Iterator[Callable[[], str]]:
    """Gives a function that reads what the command has printed so far."""
    print("pikk", arguments, f"(ended by {stop.__name__})", flush=True)
    log = Path(f"{token_hex(4)}.log")
    own_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with log.open("wb") as out:
        command = [*PIKK, *arguments.split()]
        process = subprocess.Popen(
            command, env=ENVIRONMENT, stdout=out, stderr=out, creationflags=own_console
        )

    def printed() -> str:
        text = log.read_text(errors="replace")
        assert process.poll() is None, text
        return text

    try:
        yield printed
        family = psutil.Process(process.pid).children(recursive=True)
        assert len(family) >= bots, "The bots' processes cannot be seen, so none would be missed."
        stop(process)
        process.wait(120)
    finally:
        process.kill()
    assert "Traceback" not in (text := log.read_text(errors="replace")), text
    assert stop is not press_ctrl_c or process.returncode in (0, 130), f"{process.returncode}: {text}"
    wait_for(lambda: all(map(has_ended, family)), "the end of its processes")


def has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition: Callable[[], object], what: str) -> None:
    end = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < end, f"Waited in vain for {what}."
        time.sleep(0.2)


def address_in(printed: Callable[[], str]) -> str:
    wait_for(lambda: re.search(r"http://\S+\s", printed()), "an address")
    return str(re.findall(r"http://\S+", printed())[0])


def tour_of_an_author() -> None:
    assert json.loads(pikk("doctor --json"))["tables"]["processes"] >= 1
    pikk("init my-bot")
    pikk("check my-bot/bot.py --deadline-ms 10000 --startup-seconds 120")
    pikk(f"duel my-bot/bot.py random --max-games 20 {SHORT} --out duel")
    pikk("review duel/games.jsonl --bot random --game 1 --startup-seconds 120")
    for arguments in ("replay duel/games.jsonl 1", "play random --players 2 --startup-seconds 120"):
        with running(f"{arguments} --no-browser") as printed:
            requests.get(address_in(printed), timeout=60).raise_for_status()


def tour_of_a_league() -> None:
    arguments, games = f"league random heuristic --sets 100 --seed s {SHORT}", Path("pikk-league/games.jsonl")
    for stop in (press_ctrl_c, subprocess.Popen.kill):
        before = games.stat().st_size if games.exists() else 0
        with running(arguments, stop, bots=2) as printed:
            wait_for(lambda: (printed(), games.exists() and games.stat().st_size > before)[1], "a game")  # noqa: B023
    assert [row["games"] for row in json.loads(pikk(f"{arguments} --json"))["standings"]] == [200, 200]
    pikk(f"verify {games}")
    assert "heuristic" in pikk(f"rate {games}")
    pikk(f"export {games} --out decisions.csv")


def tour_of_a_site() -> None:
    with running("serve --port 0 --workers 1") as printed:
        site = address_in(printed).replace("localhost", "127.0.0.1")
        pikk(f"submit random --name ace --server {site}")
        pikk(f"challenge ace heuristic --sets 1 --server {site}")
        crowd = [socket.create_connection(("127.0.0.1", int(site.rpartition(":")[2]))) for _ in range(600)]
        requests.get(site, timeout=60).raise_for_status()
        for connection in crowd:
            connection.close()
        pikk("backup copy")
        assert sys.platform == "linux" or "docker compose up" in printed()
    pikk("reset-token --data copy")


if __name__ == "__main__":
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        for name in sys.argv[1:] or ["an_author", "a_league", "a_site"]:
            globals()[f"tour_of_{name}"]()
    print("Every command worked, and none that was stopped left a process behind.")
