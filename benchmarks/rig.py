"""What the benchmarks share: starting bots, and timing `pikk`."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

HERE = Path(__file__).parent
PIKK = [str(Path(sys.executable).parent / "pikk")]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port: int) -> None:
    for _ in range(3000):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.01)
    raise TimeoutError(f"Nothing listens on port {port}.")


def on_core(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "-c", str(core)]


@contextmanager
def instant_bot(core: int | None = None, wait_ms: float = 0, concurrency: int = 64) -> Iterator[str]:
    port = free_port()
    settings = {"PORT": str(port), "WAIT_MS": str(wait_ms), "CONCURRENCY": str(concurrency)}
    bot = subprocess.Popen(
        [*on_core(core), sys.executable, HERE / "instant_bot.py"], env=os.environ | settings
    )
    try:
        wait_for_port(port)
        yield f"http://127.0.0.1:{port}"
    finally:
        bot.kill()
        bot.wait()


def timed(*arguments: object, core: int | None = None) -> tuple[float, float]:
    """Run `pikk`. Gives the seconds that it took, and the peak memory of its largest process in MB."""
    began = time.perf_counter()
    command = [*on_core(core), *PIKK, *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def calls_in(lines) -> int:
    return sum(seat["calls"] for line in lines for seat in json.loads(line)["reply_times"])
