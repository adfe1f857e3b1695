import os
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.running import PIKK


@pytest.fixture
def start_worker(tmp_path, redis):
    started = []

    def start(url=redis.url, slots=1):
        with (tmp_path / f"worker-{len(started)}.log").open("w") as log:
            command = [*PIKK, "worker", "--workers", str(slots), "--cache", tmp_path / "cache"]
            started.append(
                subprocess.Popen(command, env=os.environ | {"PIKK_BROKER_URL": url}, stdout=log, stderr=log)
            )
        return started[-1]

    yield start
    running = [worker for worker in started if worker.poll() is None]
    for worker in running:
        worker.terminate()
    assert [worker.wait(60) for worker in running] == [0] * len(running)


class Cable:
    """Relays to a loopback port. While it is cut, nothing passes and nothing is refused, as on a dead network."""

    def __init__(self, port):
        self.plugged = threading.Event()
        self.plugged.set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                with suppress(ConnectionRefusedError):
                    far = socket.create_connection(("127.0.0.1", port))
                    for ends in ((near, far), (far, near)):
                        threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError), source:
            while (data := source.recv(65536)) and self.plugged.wait():
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def cable(redis):
    made = Cable(redis.port)
    yield made
    made.plugged.set()
    made.listener.close()
