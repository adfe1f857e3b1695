"""A bot's output, kept within a fixed size."""

import hashlib
import re
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from referee.hosting.fault_file import add_faults, as_lines
from referee.table.fault_report import FaultReport

HEAD_BYTES = 768 * 1024
TAIL_BYTES = 64 * 1024
_CUT = b"\n[The log is cut short here. Its end follows when the bot stops.]\n"
_UNSENT_FAULT_BYTES = 256 * 1024
_FAULTS_FOLLOW = b"\x1e"


def log_path(folder: Path, name: str) -> Path:
    """A name is any text, so one that is not a plain file name on every system gets a hash added."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())
    if plain != name or re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", plain):
        plain += "-" + hashlib.sha256(name.encode()).hexdigest()[:6]
    return folder / f"{plain}.log"


class CappedLog:
    """Keeps the start and the end of what all of a bot's seats print. A full disk costs only the log."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._room = max(0, HEAD_BYTES - (path.stat().st_size if path.exists() else 0))
        self._tail = self._unsent = self._unsent_faults = self._heading = b""
        self._lock = threading.Lock()

    def write(self, output: bytes, heading: bytes = b"", marked: bool = False) -> None:
        """The `heading` names a game. It is written if the last output had another, unless this is `marked`."""
        with self._lock, suppress(OSError):
            if heading != self._heading and not marked:
                output = (heading or b"[Between games]\n") + output
            self._heading = heading
            self._unsent = (self._unsent + output)[-TAIL_BYTES:]
            head, rest = output[: self._room], output[self._room :]
            self._room -= len(head)
            if head:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("ab") as file:
                    file.write(head + (b"" if self._room else _CUT))
            if rest:
                self._tail = (self._tail + rest)[-TAIL_BYTES:]

    def report(self, fault: FaultReport) -> None:
        line = f"[A fault in {fault.place}: {fault.detail}]\n".encode()
        self.write(line, line, marked=True)
        lines = as_lines([fault])
        with self._lock, suppress(OSError):
            if len(self._unsent_faults) < _UNSENT_FAULT_BYTES:
                self._unsent_faults += lines
            add_faults(self._path, lines)

    def take_unsent(self) -> bytes:
        """The latest output since this was last asked, and after it any reports of faults, for `receive`."""
        with self._lock:
            output, faults = self._unsent.replace(_FAULTS_FOLLOW, b" "), self._unsent_faults
            self._unsent = self._unsent_faults = b""
        return output + (faults and _FAULTS_FOLLOW + faults)

    def receive(self, unsent: bytes) -> None:
        output, _, faults = unsent.partition(_FAULTS_FOLLOW)
        self.write(output, marked=True)
        if faults:
            with self._lock, suppress(OSError):
                add_faults(self._path, faults)

    def flush(self) -> None:
        with self._lock, suppress(OSError):
            if self._tail:
                with self._path.open("r+b") as file:
                    file.seek(HEAD_BYTES)
                    file.write(_CUT + self._tail)
                    file.truncate()


class Logs:
    """The logs in one folder. All who write to a log at one time share one object."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: WeakValueDictionary[str, CappedLog] = WeakValueDictionary()
        # These outlive their instances a little, so that their last output can still be asked for.
        self._latest: deque[CappedLog] = deque(maxlen=64)
        self._lock = threading.Lock()

    def named(self, name: str) -> CappedLog:
        new = CappedLog(log_path(self._folder, name))
        with self._lock:
            log = self._open.setdefault(name, new)
            self._latest.append(log)
            return log

    def flush(self) -> None:
        with self._lock:
            logs = list(self._open.values())
        for log in logs:
            log.flush()


def last_words(output: bytes) -> str:
    """The last line that a bot printed, made safe for a terminal."""
    lines = output.decode(errors="replace").strip().splitlines() or [""]
    return "".join(letter if letter.isprintable() else " " for letter in lines[-1]).strip()[:300]
