"""Ends the bots' processes and containers, and whatever they started, even when the referee is killed.

Run as a program, this is the reaper: it outlives the referee by waiting for the end of a pipe from it.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from secrets import token_hex
from typing import Any

import psutil

from referee.errors import RefereeFailure

MARK = "PIKK_SEAT"
"""Children inherit this variable, so it finds those that left the bot's process group."""

DETACHED: dict[str, Any]
"""Arguments to `Popen` that keep a terminal's Ctrl-C away from the child."""
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    DETACHED = {"start_new_session": True}


def end_processes(roots: Collection[psutil.Process], marks: tuple[str, ...]) -> None:
    """Kill these processes, their descendants, and all whose mark starts with one of `marks`."""
    doomed = set(roots)
    for root in roots:
        with suppress(psutil.Error):
            doomed.update(root.children(recursive=True))
        # A group outlives its leader, and its id is not given out again while it does.
        if sys.platform != "win32" and (root.is_running() or not psutil.pid_exists(root.pid)):
            with suppress(OSError):
                os.killpg(root.pid, signal.SIGKILL)
    for _ in range(50):
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        doomed = {process for process in psutil.process_iter() if _mark_of(process).startswith(marks)}
        if not doomed:
            return


def _mark_of(process: psutil.Process) -> str:
    try:
        return process.environ().get(MARK, "")
    except (psutil.Error, OSError):
        return ""


class Reaper:
    """The referee's end of the pipe. The reaper is started when it is first needed."""

    def __init__(self) -> None:
        self.run = token_hex(8)
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self.closed = False

    def tell(self, line: str) -> None:
        with self._lock:
            if self.closed:
                raise RefereeFailure("The referee is stopping.")
            if not self._process or self._process.poll() is not None:
                command = [sys.executable, "-P", "-m", __name__, self.run]
                quiet = subprocess.DEVNULL
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0, **DETACHED
                )
            assert self._process.stdin
            self._process.stdin.write(f"{line}\n".encode())

    def close(self) -> None:
        with self._lock:
            self.closed = True
            if self._process:
                self._process.communicate(b"closed\n")
                self._process = None


def _reap(run: str) -> None:
    roots: dict[str, psutil.Process] = {}
    sockets = word = None
    for line in sys.stdin:
        word, _, rest = line.strip().partition(" ")
        if word == "started":
            with suppress(psutil.Error):
                roots[rest] = psutil.Process(int(rest))
        elif word == "ended":
            roots.pop(rest, None)
        elif word == "sandbox":
            sockets = rest
    end_processes(roots.values(), (run,))
    if sockets:
        from referee.hosting.containers.engine import RUN, sweep

        sweep(RUN, run)
        if word != "closed":  # the referee was killed, perhaps while the engine was making it a container
            time.sleep(3)
            sweep(RUN, run)
        shutil.rmtree(sockets, ignore_errors=True)


if __name__ == "__main__":
    _reap(sys.argv[1])
