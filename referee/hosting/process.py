"""A bot as a process on this machine."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from secrets import token_hex

import psutil

from referee.errors import RefereeFailure
from referee.hosting.log import CappedLog, last_words
from referee.hosting.reaper import DETACHED, MARK, Reaper, end_processes
from referee.hosting.sources import Source
from referee.table.address import Address

_SECRET = re.compile(r"PIKK_\w*(TOKEN|URL|PASSWORD)")

# A port looks free until its bot has bound it, so we remember those that we gave out.
_ports_given: set[int] = set()
_ports_lock = threading.Lock()


def _take_port() -> int:
    with _ports_lock:
        while True:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port: int = probe.getsockname()[1]
            if port not in _ports_given:
                _ports_given.add(port)
                return port


def _command(source: Source) -> str | list[str]:
    if source.kind == "sample":
        return [sys.executable, "-P", "-m", "sample_bots", source.value]
    return [sys.executable, source.value] if source.kind == "python" else source.value


class LocalProcess:
    def __init__(self, source: Source, log: CappedLog, reaper: Reaper) -> None:
        self._reaper = reaper
        self._mark = f"{reaper.run}-{token_hex(4)}"
        self._output = b""
        self._memory = 0
        self._log = log
        try:
            self._port = _take_port()
            environment = {key: value for key, value in os.environ.items() if not _SECRET.fullmatch(key)}
            environment |= {"PORT": str(self._port), "HOST": "127.0.0.1", "PYTHONUNBUFFERED": "1"}
            reaper.tell("starting")
            self._popen = subprocess.Popen(
                _command(source),
                shell=source.kind == "cmd",
                cwd=source.working_folder,
                env=environment | {MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                **DETACHED,
            )
            self._process = psutil.Process(self._popen.pid)
            reaper.tell(f"started {self._popen.pid}")
        except OSError as error:
            raise RefereeFailure(f"The referee could not start a process: {error}.") from error
        self.address = Address(f"http://localhost:{self._port}")
        self._pump = threading.Thread(target=self._copy_output, args=[log], daemon=True)
        self._pump.start()

    def _copy_output(self, log: CappedLog) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe:
            while output := pipe.read(65536):
                self._output = (self._output + output)[-2000:]
                log.write(output)

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def ending(self) -> str | None:
        status = self._popen.poll()
        if status is None:
            return None
        return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"

    def advice(self) -> str:
        if self.ending():
            self._pump.join(0.5)
            words = last_words(self._output)
            return f"its last output was: {words}" if words else "it must keep serving HTTP on $PORT"
        with suppress(psutil.Error):
            sockets = [found for process in self._family() for found in process.net_connections("tcp")]
            ports = {found.laddr.port for found in sockets if found.status == psutil.CONN_LISTEN}
            if ports and self._port not in ports:
                return f"it listens on port {min(ports)}, but must use the one in the variable PORT"
        return ""

    def check_host(self) -> None:
        """A process runs on nothing that can fail without us."""

    def rest(self) -> int | None:
        try:
            self._memory = self._memory or sum(process.memory_info().rss for process in self._family())
        except psutil.Error:
            return None
        return self._memory

    def wake(self, cpu: int | None) -> bool:
        return not self.ending()

    def stop(self) -> None:
        end_processes([self._process], (self._mark,))
        self._popen.wait()
        with suppress(RefereeFailure):  # the reaper has gone, and needs no telling
            self._reaper.tell(f"ended {self._popen.pid}")
        self._pump.join(0.5)
        self._log.flush()
        _ports_given.discard(self._port)
