"""The files that teams have uploaded, each stored under its SHA-256, and the uploads on their way in."""

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from referee.errors import Conflict
from referee.hosting.uploads import integrity
from referee.store.columns import now
from referee.store.folder import INCOMING, UPLOADS

LONGEST_WAIT = timedelta(minutes=10)
"""How long a league waits for an upload that arrived before its close."""


class UploadStore:
    def __init__(self, site_folder: Path, clock: Callable[[], datetime] = now) -> None:
        self._folder = site_folder / UPLOADS
        self.incoming = site_folder / INCOMING
        """Bodies and drafts on their way in. They are too large for /tmp, which may be memory."""
        self._clock = clock
        self._files_lock = threading.Lock()
        self._arrivals_lock = threading.Lock()
        self._arrivals: list[datetime] = []
        self._teams_with_drafts: set[int] = set()
        for needed in (self._folder, self.incoming):
            needed.mkdir(mode=0o700, exist_ok=True)

    def path(self, digest: str) -> Path:
        return self._folder / digest

    def checked(self, digest: str) -> Path:
        """Raises `DamagedUpload` unless the file is whole."""
        return integrity.checked(self.path(digest))

    def digests(self) -> set[str]:
        return {path.name for path in self._folder.iterdir()}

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

    @contextmanager
    def draft(self, team_id: int | None) -> Iterator[Path]:
        """Where to write a new upload. Unpacking takes a core and disk space, so a team has one at a time."""
        with self._arrivals_lock:
            if team_id in self._teams_with_drafts:
                raise Conflict("Your team has another upload under way: send this one when that has ended.")
            if team_id is not None:
                self._teams_with_drafts.add(team_id)
        try:
            with tempfile.TemporaryDirectory(dir=self.incoming) as folder:
                yield Path(folder) / "upload"
        finally:
            self._teams_with_drafts.discard(team_id)

    def seal(self, draft: Path) -> str:
        """Make a finished draft outlast a power cut. Gives its digest."""
        _sync(draft)
        return integrity.digest_of(draft)

    @contextmanager
    def adding(self, draft: Path, digest: str) -> Iterator[None]:
        """Put a sealed draft in place while its version is stored. It replaces, and so repairs, any earlier copy."""
        path = self.path(digest)
        with self._files_lock:
            new = not path.exists()
            draft.replace(path)
            try:
                _sync(self._folder)
                yield
            except BaseException:
                if new:
                    path.replace(draft)
                raise

    @contextmanager
    def deleting(self) -> Iterator[Callable[[Iterable[str]], None]]:
        """Gives a function that deletes files. No upload is added while the caller decides which."""

        def delete(digests: Iterable[str]) -> None:
            for digest in digests:
                self.path(digest).unlink(missing_ok=True)

        with self._files_lock:
            yield delete


def _sync(path: Path) -> None:
    """Windows flushes only a file that is open for writing, and cannot open a folder at all."""
    if path.is_dir() and sys.platform == "win32":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
