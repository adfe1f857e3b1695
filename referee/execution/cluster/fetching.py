"""A worker's copies of the uploads, fetched from the site when a batch first needs them."""

import re
import tempfile
import time
from functools import partial
from pathlib import Path

import requests

from referee.errors import DamagedUpload, RefereeFailure
from referee.hosting.uploads.integrity import damage_to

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
        """An upload's name is its SHA-256. A copy that no longer has it is fetched again."""
        if not re.fullmatch("[0-9a-f]{64}", name):
            raise RefereeFailure("A batch names an upload that cannot exist.")
        if damage_to(path := self._folder / name):
            with tempfile.TemporaryDirectory(dir=self._folder) as drafts:
                self._download(draft := Path(drafts) / name)
                draft.replace(path)
        return path

    def forget_old(self) -> None:
        for path in self._folder.iterdir():
            if path.is_file() and time.time() - path.stat().st_mtime > KEEP_SECONDS:
                path.unlink()

    def _download(self, draft: Path) -> None:
        get = partial(
            requests.get,
            f"{self._server}/worker/uploads/{draft.name}",
            stream=True,
            timeout=30,
            allow_redirects=False,
        )
        try:
            with get(headers={"Pikk-Worker-Token": self._token}) as response:
                if response.status_code == 200:
                    with draft.open("wb") as file:
                        file.writelines(response.iter_content(1 << 20))
                elif response.status_code != 404:
                    raise self._unreachable(f"status {response.status_code}")
            if not damage_to(draft):
                return
            # Any web server can send a 404 or the wrong bytes. The site is the one that asks for a token here.
            with get() as unsigned:
                if unsigned.status_code != 401:
                    raise self._unreachable("something else answers there")
        except requests.RequestException as error:
            raise self._unreachable("no connection") from error
        damage = "damaged" if draft.exists() else "missing"
        raise DamagedUpload(
            f"The site's file uploads/{draft.name} is {damage}: restore it from a backup, or submit the bot again."
        )

    def _unreachable(self, cause: str) -> RefereeFailure:
        return RefereeFailure(
            f"A worker could not fetch a bot from {self._server} ({cause}): "
            "set PIKK_SERVER to an address at which the workers reach the site."
        )
