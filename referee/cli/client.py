"""A site's API, as `pikk submit` calls it. Whatever goes wrong comes out as one sentence."""

import io
import time
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import click
import msgspec
import requests
from msgspec import Struct

from referee.cli.progress import sending
from referee.errors import BadInput, Forbidden, NotFound, RefereeFailure

Shape = TypeVar("Shape")

_TRIES = 10
_OUTAGE_SECONDS = 120
_UPLOAD_SECONDS = 1800
"""The site answers only when it has fetched and unpacked the whole image."""


class UploadTerms(Struct):
    platform: str | None
    reason: str | None
    max_bytes: int
    packages: dict[str, str] | None = None


class Bot(Struct):
    name: str
    version: int
    status: str
    mine: bool
    reason: str | None
    warning: str | None = None


class _Refusal(Struct):
    error: str


class Client:
    def __init__(self, server: str, token: str) -> None:
        server, token = server.strip(), token.strip()
        self._url = (server if "://" in server else f"http://{server}").rstrip("/").removesuffix("/api/v1")
        try:
            parts = urlsplit(self._url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise BadInput("--server must be the site's address, such as http://example.org:8000.")
        if not (token and token.isascii() and token.isprintable()):
            raise BadInput("That is not a token: copy it again, or ask the organiser for a new one.")
        self._token = token
        self._host = parts.hostname or ""
        self._session = requests.Session()
        self._session.auth = self._sign  # a plain header would give way to ~/.netrc

    @property
    def on_loopback(self) -> bool:
        try:
            return ip_address(self._host).is_loopback
        except ValueError:
            return self._host == "localhost"

    def page_of(self, name: str) -> str:
        return f"{self._url}/bots/{quote(name)}"

    def upload_terms(self) -> UploadTerms:
        return self._call(UploadTerms, "GET", "/platform")

    def check_owner(self, name: str) -> None:
        """The site would refuse this too, but only after the build and the upload."""
        try:
            bot = self._call(Bot, "GET", f"/bots/{quote(name, safe='')}")
        except NotFound:
            return
        if not bot.mine:
            raise Forbidden(f"The name {bot.name} belongs to somebody else: choose another with --name.")

    def submit(self, fields: dict[str, str]) -> Bot:
        return self._call(Bot, "POST", "/bots", json=fields, timeout=(30, _UPLOAD_SECONDS))

    def upload(self, fields: dict[str, str], path: Path) -> Bot:
        with sending(path.stat().st_size) as show, _Watched(path, show) as file:
            kind = {"Content-Type": "application/octet-stream"}
            timeout = 120, _UPLOAD_SECONDS  # the first also bounds each write
            return self._call(Bot, "POST", "/bots", params=fields, data=file, headers=kind, timeout=timeout)

    def verdict(self, bot: Bot) -> Bot:
        """Outlasts a restart of the site, which goes on with the checking."""
        path, heard, pause = f"/bots/{quote(bot.name, safe='')}", time.monotonic(), 0.1
        while bot.status == "checking":
            time.sleep(pause := min(1, pause * 1.1))
            try:
                bot, heard = self._call(Bot, "GET", path, params={"version": bot.version}), time.monotonic()
            except RefereeFailure:
                if time.monotonic() - heard > _OUTAGE_SECONDS:
                    raise RefereeFailure(
                        f"The site has the bot but no longer answers: its verdict will be at {self.page_of(bot.name)}."
                    ) from None
        return bot

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _call(self, shape: type[Shape], method: str, path: str, **more: Any) -> Shape:
        for tries_left in reversed(range(_TRIES)):
            reply = self._send(method, path, **more)
            if reply.status_code != 429 or not tries_left:
                break
            wait = reply.headers.get("Retry-After", "")
            seconds = min(max(int(wait), 1), 300) if wait.isdecimal() else 5
            click.echo(f"The site asks us to wait {seconds} s.", err=True)
            time.sleep(seconds)
        status = reply.status_code
        failure = RefereeFailure if status >= 500 else NotFound if status == 404 else BadInput
        try:
            if status < 300:
                return msgspec.json.decode(reply.content, type=shape)
            raise failure(msgspec.json.decode(reply.content, type=_Refusal).error)
        except (msgspec.DecodeError, UnicodeError):
            raise failure(self._not_ours(reply)) from None

    def _send(self, method: str, path: str, **more: Any) -> requests.Response:
        if file := more.get("data"):
            file.seek(0)
        more.setdefault("timeout", 30)
        try:
            return self._session.request(method, f"{self._url}/api/v1{path}", allow_redirects=False, **more)
        except requests.exceptions.SSLError:
            raise RefereeFailure(
                f"No secure connection to {self._url} could be made: check its certificate, or try http://."
            ) from None
        except (requests.RequestException, ValueError):
            raise RefereeFailure(
                f"The site at {self._url} does not answer: check --server and your connection."
            ) from None

    def _not_ours(self, reply: requests.Response) -> str:
        if reply.is_redirect:
            elsewhere = reply.headers["Location"].partition("/api/v1")[0]
            return f"{self._url} sends us on to {elsewhere}: if that is the site, give it as --server."
        if reply.status_code == 413:
            return "A proxy in front of the site refuses an upload of this size: ask the organiser to raise its limit."
        return (
            f"{self._url} does not answer as a Pikk site does (status {reply.status_code}): check --server."
        )


class _Watched(io.FileIO):
    def __init__(self, path: Path, show: Callable[[int], None]) -> None:
        super().__init__(path)
        self._show = show

    def read(self, size: int | None = -1, /) -> bytes:
        chunk = super().read(size)
        self._show(self.tell())
        return chunk
