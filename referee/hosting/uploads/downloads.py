"""Anonymous requests to one repository of a registry, each bounded in size, and all together in time."""

import ipaddress
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urljoin

import requests
from msgspec import Struct
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from referee.errors import BadInput
from referee.hosting.uploads.manifests import parse

_MAX_REDIRECTS = 5
_MAX_TOKEN = 64 * 1024
_SILENCE_SECONDS = 20
_ACCEPT = (
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.docker.distribution.manifest.v2+json, */*"
)
_INSTEAD = "upload the image from `docker save`"


class _Grant(Struct):
    token: str = ""
    access_token: str = ""


class _TimedAdapter(HTTPAdapter):
    """Cuts its connections when time is up. A timeout bounds only each read, so a trickle would never end."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.expired = False
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.daemon = True
        self._timer.start()

    def get_connection_with_tls_context(self, *arguments: Any, **keywords: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **keywords)
        plain = type(pool).ConnectionCls

        def connect(connection: Any) -> None:
            plain.connect(connection)
            # Through a proxy that itself speaks TLS, the socket has one more wrapper.
            self._sockets.append(getattr(connection.sock, "socket", connection.sock))
            if self.expired:
                self._cut()

        pool.ConnectionCls = type(plain.__name__, (plain,), {"connect": connect})
        return pool

    def _cut(self) -> None:
        self.expired = True
        for connection in self._sockets:
            with suppress(OSError):
                socket.socket.shutdown(
                    connection, socket.SHUT_RDWR
                )  # Beneath TLS, which another thread is in.

    def close(self) -> None:
        self._timer.cancel()
        super().close()


class Downloads:
    """Sends with no `Session`, which would add logins from .netrc and read a redirect's body without limit."""

    def __init__(self, host: str, repository: str, name: str, seconds: float) -> None:
        self._local = _is_loopback(re.sub(r":\d+$", "", host))
        self._origin = f"{'http' if self._local else 'https'}://{host}/"
        self._repository = repository
        self._name = name
        self._token = ""
        self._adapter = _TimedAdapter(seconds)

    def close(self) -> None:
        self._adapter.close()

    def get(self, path: str, limit: int) -> Iterator[bytes]:
        url = f"{self._origin}v2/{self._repository}/{path}"
        try:
            reply = self._follow(url, self._token)
            if reply.status_code == 401 and reply.url.startswith(self._origin):
                reply.close()
                self._token = self._new_token(reply.headers.get("WWW-Authenticate", ""))
                reply = self._follow(url, self._token)
            yield from self._body(reply, limit)
        except requests.exceptions.ProxyError as error:
            raise self._failed("the site's proxy (HTTPS_PROXY) could not be reached, or refused") from error
        except requests.exceptions.SSLError as error:
            why = "the site does not trust the registry's certificate (see REQUESTS_CA_BUNDLE), or TLS failed"
            raise self._failed(why) from error
        except (OSError, HTTPError, ValueError) as error:
            raise self._failed("the registry could not be reached, or broke off") from error

    def _follow(self, url: str, token: str) -> requests.Response:
        for _ in range(_MAX_REDIRECTS):
            request = requests.Request("GET", url, {"Accept": _ACCEPT, "User-Agent": "pikk"}).prepare()
            url = request.url or ""
            if not url.startswith(self._origin):
                self._check_elsewhere(url)
            elif token:
                request.headers["Authorization"] = f"Bearer {token}"
            reply = self._adapter.send(request, timeout=_SILENCE_SECONDS, **_from_environment(url))
            if not reply.is_redirect:
                return reply
            reply.close()
            url = urljoin(url, reply.headers["Location"])
        raise self._failed("the registry redirects without end")

    def _check_elsewhere(self, url: str) -> None:
        parts = parse_url(url)
        here = _is_loopback(parts.host or "")
        if not (self._local if here else parts.scheme == "https"):
            raise self._failed("the registry points to an address that is not https, or is on this machine")

    def _new_token(self, challenge: str) -> str:
        fields = dict(re.findall(r'\b(realm|service)="([^"]*)"', challenge[:2048]))
        if not challenge.lower().startswith("bearer ") or not (realm := fields.pop("realm", "")):
            raise self._private()
        query = urlencode(fields | {"scope": f"repository:{self._repository}:pull"})
        reply = self._follow(f"{realm}{'&' if '?' in realm else '?'}{query}", "")
        grant = parse(b"".join(self._body(reply, _MAX_TOKEN)), _Grant, self._private())
        return grant.token or grant.access_token

    def _body(self, reply: requests.Response, limit: int) -> Iterator[bytes]:
        with reply:
            if reply.status_code in (401, 403, 404):
                raise self._private()
            if reply.status_code != 200:
                raise self._failed(f"the registry answered with status {reply.status_code}")
            for chunk in reply.raw.stream(256 * 1024, decode_content=False):
                limit -= len(chunk)
                if limit < 0:
                    raise self._failed("the registry sent more than it should")
                yield chunk
        if self._adapter.expired:  # A body with no stated length just ends when it is cut.
            raise self._failed("it was cut off")

    def _private(self) -> BadInput:
        return BadInput(
            f"{self._name} does not exist or is private: check the name, make it public, or {_INSTEAD}."
        )

    def _failed(self, why: str) -> BadInput:
        why = "it took too long" if self._adapter.expired else why
        return BadInput(f"{self._name} was not fetched, because {why}: try again, or {_INSTEAD}.")


def _from_environment(url: str) -> dict[str, Any]:
    """The proxy and the certificates to trust. As with Docker, this machine is never reached through a proxy."""
    with requests.Session() as session:
        settings = dict(session.merge_environment_settings(url, {}, True, None, None))
    return settings | {"proxies": {}} if _is_loopback(parse_url(url).host or "") else settings


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
