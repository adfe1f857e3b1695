"""The files that teams have uploaded, each stored under its SHA-256."""

import shutil
import threading
from pathlib import Path


class UploadStore:
    def __init__(self, site_folder: Path) -> None:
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
