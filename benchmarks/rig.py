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
import requests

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


TOKEN = "the-organiser-token-of-the-benchmarks"


class Site:
    """A running `pikk serve`, called as the organiser."""

    def __init__(
        self, data: Path, *options: object, core: int | None = None, env: dict | None = None
    ) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._command = [
            *on_core(core),
            *PIKK,
            *map(str, ["serve", "--port", port, "--data", data, *options]),
        ]
        self._env = os.environ | {"PIKK_ADMIN_TOKEN": TOKEN} | (env or {})
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {TOKEN}"
        self.start()

    def start(self) -> None:
        quiet = "--log-format" not in self._command
        self.process = subprocess.Popen(
            self._command, env=self._env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL if quiet else None
        )
        self.process.stdout.readline()

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def call(self, path: str, body: dict | None = None) -> dict:
        response = self.session.request(
            "GET" if body is None else "POST", f"{self.url}/api/v1{path}", json=body
        )
        assert response.ok, response.text
        return response.json()

    def enter(self, sources: dict[str, dict]) -> list[str]:
        for name, source in sources.items():
            self.call("/bots", {"name": name, **source})
        for name in sources:
            while (bot := self.call(f"/bots/{name}"))["status"] == "checking":
                time.sleep(0.05)
            assert bot["status"] == "ready", bot
        return list(sources)

    def play(self, bots: list[str], **settings: object) -> tuple[int, float]:
        """The league's id, and the seconds from its creation to its end."""
        began = time.perf_counter()
        league = self.call("/leagues", {"name": "Benchmark", "bots": bots, **settings})["id"]
        while (status := self.call(f"/leagues/{league}")["status"]) != "finished":
            assert status != "paused"
            time.sleep(0.2)
        return league, time.perf_counter() - began
