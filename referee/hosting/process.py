"""A bot as a process on this machine."""

import errno
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from secrets import token_hex
from typing import Any

import psutil

from referee.errors import BotDown, RefereeFailure
from referee.hosting.environments import activated, kit_folder, own_environment, python_of
from referee.hosting.log import last_words
from referee.hosting.reaper import DETACHED, MARK, Reaper, end_processes
from referee.hosting.seat_output import SeatOutput
from referee.hosting.sources import Source
from referee.table.address import Address

_SECRET = re.compile(r"PIKK_\w*(TOKEN|URL|PASSWORD)")
_FRAME = re.compile(r'^  File "(.*)", line (\d+)', re.MULTILINE)
_CAPTURED = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **DETACHED}
_TERMINAL: dict[str, Any] = {"stdout": 2}
"""Our stdout is kept for the result."""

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


def command_of(source: Source) -> str | list[str]:
    if source.kind == "sample":
        return [sys.executable, "-P", "-m", "sample_bots", source.value]
    if source.kind == "python":
        return [python_of(source.environment), str(kit_folder() / "launch.py"), source.value]
    return [source.value] if source.kind == "program" else source.value


class LocalProcess:
    def __init__(self, source: Source, output: SeatOutput, reaper: Reaper) -> None:
        self._reaper = reaper
        self._mark = f"{reaper.run}-{token_hex(4)}"
        self._memory = 0
        self.output = output
        self._source = source
        try:
            self._port = _take_port()
            environment = {key: value for key, value in os.environ.items() if not _SECRET.fullmatch(key)}
            environment |= {"PORT": str(self._port), "HOST": "127.0.0.1", "PYTHONUNBUFFERED": "1"}
            if source.environment:
                environment = activated(environment, source.environment)
            # Samples are not what their user is debugging, so they keep off the terminal.
            streams = _TERMINAL if source.debug and source.kind != "sample" else _CAPTURED
            reaper.tell("starting")
            self._popen = subprocess.Popen(
                command_of(source),
                shell=source.kind == "cmd",
                cwd=source.working_folder,
                env=environment | {MARK: self._mark},
                bufsize=0,
                **streams,
            )
            self._process = psutil.Process(self._popen.pid)
            reaper.tell(f"started {self._popen.pid}")
        except OSError as error:
            if source.kind == "program" and error.errno in (errno.ENOEXEC, errno.ENOENT, errno.EACCES):
                raise BotDown(
                    f"could not be run ({error.strerror}): it must be a program for this machine, or a script whose "
                    "#! line names an installed program and does not end as lines do on Windows"
                ) from None
            raise RefereeFailure(f"The referee could not start a process: {error}.") from error
        self.address = Address(f"http://localhost:{self._port}")
        self._pump = threading.Thread(target=self._copy_output, daemon=True)
        self._pump.start()

    def _copy_output(self) -> None:
        if pipe := self._popen.stdout:
            with pipe:
                while output := pipe.read(65536):
                    self.output.write(output)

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
            words = last_words(self.output.tail)
            frames = _FRAME.findall(self.output.tail.decode(errors="replace"))
            folder = str(self._source.working_folder)
            if own := [
                (file, line)
                for file, line in frames
                if file.startswith(folder) and "site-packages" not in file
            ]:
                words += f" (in {last_words(own[-1][0].encode())}, line {own[-1][1]})"
            if self._source.kind == "python" and words.startswith("ModuleNotFoundError"):
                words += f"; list the package in {self._source.working_folder / 'requirements.txt'}"
                words += (
                    ", and install it in its .venv" if own_environment(self._source.working_folder) else ""
                )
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
        self.output.close()
        _ports_given.discard(self._port)
