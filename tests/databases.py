"""Real PostgreSQL and Redis servers of the tests' own, on loopback, which a test may restart."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

import pytest

from tests.running import eventually, free_port, need


def _initdb():
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")


class PostgreSQL:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="pikk-postgresql-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--auth=trust", "--username=pikk", "--encoding=UTF8", "--no-sync", "data")
        self.start()

    def _run(self, program, *arguments):
        command = [Path(_initdb()).with_name(program), *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k ''")

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self):
        self._run(
            "createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "pikk", name := f"site{token_hex(4)}"
        )
        return f"postgresql://pikk@127.0.0.1:{self.port}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def stop(self):
        """All that it held is lost."""
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def postgresql():
    need(_initdb(), "PostgreSQL's server")
    server = PostgreSQL()
    yield server
    server.close()


@pytest.fixture
def postgresql_url(postgresql):
    return postgresql.new_database()


@pytest.fixture
def redis():
    need(shutil.which("redis-server"), "redis-server")
    server = Redis()
    yield server
    server.stop()
