"""Starts single instances on this machine, as processes or in the sandbox, and keeps their logs."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from referee.errors import RefereeFailure
from referee.hosting.instance import MB, Instance
from referee.hosting.log import CappedLog, log_path
from referee.hosting.process import LocalProcess
from referee.hosting.reaper import Reaper
from referee.hosting.sources import Source

if TYPE_CHECKING:
    from referee.hosting.containers.sandbox import Sandbox


class Host:
    def __init__(
        self, folder: Path, owner: str, bot_memory_mb: int, upload: Callable[[str], Path] | None = None
    ) -> None:
        """`owner` labels the containers. `upload` gives the file of an upload, by default from `folder`."""
        self.reaper = Reaper()
        self.bot_memory = bot_memory_mb * MB
        self._folder = folder
        self._owner = owner
        self._upload = upload or (folder / "uploads").joinpath
        # A log lives while an instance writes to it, and a little longer for its last output to be asked for.
        self._logs: WeakValueDictionary[str, CappedLog] = WeakValueDictionary()
        self._latest_logs: deque[CappedLog] = deque(maxlen=64)
        self._sandbox: Sandbox | None = None
        self._lock = threading.RLock()

    @property
    def sandbox(self) -> "Sandbox":
        from referee.hosting.containers.sandbox import Sandbox  # Docker's library is slow to import

        with self._lock:
            self._sandbox = self._sandbox or Sandbox(self._owner, self.reaper, self.bot_memory, self._upload)
            return self._sandbox

    def launch(self, source: Source, log_name: str, cpu: int | None) -> Instance:
        log = self._log(log_name)
        if source.contained:
            return self.sandbox.launch(source, log, cpu)
        return LocalProcess(source, log, self.reaper)

    def offer(self) -> str | None:
        """What a container gets here, in words that are equal on machines that treat it equally."""
        from referee.hosting.containers import engine

        with suppress(RefereeFailure):
            return f"linux/{engine.architecture()} with {self.bot_memory // MB} MB"
        return None

    def unsent_log(self, log_name: str) -> bytes:
        return self._log(log_name).take_unsent()

    def write_log(self, log_name: str, output: bytes) -> None:
        log = self._log(log_name)
        log.write(output)
        log.flush()

    def close(self) -> None:
        """End every instance."""
        if self._sandbox:
            self._sandbox.close()
        self.reaper.close()
        for log in list(self._logs.values()):
            log.flush()

    def _log(self, name: str) -> CappedLog:
        log = self._logs.setdefault(name, CappedLog(log_path(self._folder / "logs", name)))
        self._latest_logs.append(log)
        return log
