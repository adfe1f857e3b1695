"""Lets all the referees on one Linux machine see who uses which core.

A mark is a read lock on one byte of a folder that they can all open. The byte's offset says what is marked,
on which core, and when. So any user can make one, nothing is written, and it goes when its process does.
"""

import os
import struct
import sys
import time
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

STALE_SECONDS = 60
"""An older mark is ignored, because its referee may have been suspended with Ctrl-Z."""

_FLOCK = struct.Struct("hhqqi4x")
_CPU_BITS, _TIME_BITS = 13, 47


class Mark(IntEnum):
    HOLDING = 0
    WAITING = 1
    SEATED = 2
    """A league's table belongs on this core, whether or not it has its turn now."""


def lock_folder() -> Path:
    """A container has a /sys of its own, so a referee inside one needs a folder that is mounted from outside."""
    mounted = os.environ.get("PIKK_SOCKET_VOLUME") and os.environ.get("PIKK_SOCKET_DIR")
    return Path(os.environ.get("PIKK_CORES_DIR") or mounted or "/sys/devices/system/cpu")


class CoreLocks:
    """One table's marks. Without a folder, or once closed, it makes none and sees none."""

    def __init__(self, folder: Path | None) -> None:
        self._file: int | None = None
        self._marks: dict[Mark, set[int]] = {mark: set() for mark in Mark}
        if folder and sys.platform == "linux":
            try:
                self._file = os.open(folder, os.O_RDONLY)
                self.seen(Mark.HOLDING, 0)
            except OSError:  # not every file system has locks
                self.close()

    def set(self, mark: Mark, cpus: Iterable[int], at: float) -> None:
        """Replace this table's marks of one kind. `at` is a `time.monotonic()`."""
        if sys.platform == "linux" and self._file is not None:
            import fcntl

            old, new = self._marks[mark], {_offset(mark, cpu, at) for cpu in cpus}
            for kind, offsets in ((fcntl.F_RDLCK, new - old), (fcntl.F_UNLCK, old - new)):
                for offset in offsets:
                    fcntl.fcntl(self._file, fcntl.F_OFD_SETLK, _FLOCK.pack(kind, os.SEEK_SET, offset, 1, 0))
            self._marks[mark] = new

    def seen(self, mark: Mark, cpu: int, before: float | None = None) -> bool:
        """Whether another table has such a mark."""
        if sys.platform == "linux" and self._file is not None:
            import fcntl

            now = time.monotonic()
            start, end = (_offset(mark, cpu, at) for at in (max(0, now - STALE_SECONDS), before or now + 1))
            if start < end:
                question = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, start, end - start, 0)
                kind: int = _FLOCK.unpack(fcntl.fcntl(self._file, fcntl.F_OFD_GETLK, question))[0]
                return kind != fcntl.F_UNLCK
        return False

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None


def _offset(mark: Mark, cpu: int, at: float) -> int:
    return (mark << _CPU_BITS | cpu) << _TIME_BITS | int(at * 1000)
