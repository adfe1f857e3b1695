"""The files that teams have uploaded, each stored under its SHA-256."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from referee.store.columns import now

LONGEST_WAIT = timedelta(minutes=10)
"""How long a league waits for an upload that arrived before its close."""


class UploadStore:
    def __init__(self, site_folder: Path, clock: Callable[[], datetime] = now) -> None:
        self._clock = clock
        self._arrivals: list[datetime] = []
        self._arrivals_lock = threading.Lock()
        self.folder = site_folder / "uploads"
        self.incoming = site_folder / "incoming"
        """Bodies and uploads on their way in. They are too large for /tmp, which may be memory."""
        self.lock = threading.Lock()
        """Keeps the cleanup from taking a file whose version is about to be stored."""
        self.uploading: dict[int, object] = {}
        """By team."""
        for needed in (self.folder, self.incoming):
            needed.mkdir(exist_ok=True)

    def path(self, digest: str) -> Path:
        return self.folder / digest

    def clear_incoming(self) -> None:
        for cut_off in self.incoming.iterdir():
            shutil.rmtree(cut_off, ignore_errors=True)

    @contextmanager
    def arrival(self) -> Iterator[datetime]:
        """Enter this when a submission's last byte is in, and leave it once that is stored or refused."""
        with self._arrivals_lock:
            self._arrivals.append(moment := self._clock())
        try:
            yield moment
        finally:
            with self._arrivals_lock:
                self._arrivals.remove(moment)

    def arrived_by(self, moment: datetime) -> bool:
        """Whether an upload whose body had arrived by then is not yet stored or refused.

        Ask this before reading the versions, or one that is stored in between would be missed.
        """
        with self._arrivals_lock:
            oldest = self._clock() - LONGEST_WAIT
            return any(oldest < arrived <= moment for arrived in self._arrivals)
