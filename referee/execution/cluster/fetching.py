"""A worker's copies of the uploads, fetched from the server when a batch first needs them."""

import hashlib
import re
import tempfile
import time
from pathlib import Path

import requests

from referee.errors import RefereeFailure

KEEP_SECONDS = 24 * 3600


class Fetcher:
    def __init__(self, folder: Path, server: str | None) -> None:
        self._folder = folder
        self._fixed_server = server
        self._server = self._token = ""
        folder.mkdir(parents=True, exist_ok=True)

    def point_at(self, server: str, token: str) -> None:
        self._server, self._token = (self._fixed_server or server).rstrip("/"), token

    def __call__(self, name: str) -> Path:
        """An upload's name is its SHA-256, so a copy is either right or refused."""
        if not re.fullmatch("[0-9a-f]{64}", name):
            raise RefereeFailure("A batch names an upload that cannot exist.")
        if not (path := self._folder / name).exists():
            with tempfile.TemporaryDirectory(dir=self._folder) as drafts:
                self._download(name, Path(drafts) / name).replace(path)
        return path

    def forget_old(self) -> None:
        for path in self._folder.iterdir():
            if path.is_file() and time.time() - path.stat().st_mtime > KEEP_SECONDS:
                path.unlink()

    def _download(self, name: str, draft: Path) -> Path:
        digest = hashlib.sha256()
        url, headers = f"{self._server}/worker/uploads/{name}", {"Pikk-Worker-Token": self._token}
        try:
            with (
                requests.get(
                    url, headers=headers, stream=True, timeout=30, allow_redirects=False
                ) as response,
                draft.open("wb") as file,
            ):
                response.raise_for_status()
                for chunk in response.iter_content(1 << 20):
                    digest.update(chunk)
                    file.write(chunk)
        except requests.RequestException as error:
            cause = error.response.status_code if error.response is not None else "no connection"
            raise RefereeFailure(
                f"A worker could not fetch a bot from {self._server} ({cause}): "
                "set PIKK_SERVER to an address at which the workers reach the site."
            ) from error
        if digest.hexdigest() != name:
            raise RefereeFailure(f"A worker fetched a damaged copy of a bot from {self._server}.")
        return draft
