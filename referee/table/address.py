"""Where a bot listens, and how a request to it begins."""

import base64
from ipaddress import ip_address, ip_network
from urllib.parse import quote, unquote, urlsplit

from msgspec import Struct

_URL_SAFE = "%/:=&?~+!$,;'@()*[]"


class Address(Struct, frozen=True):
    url: str
    within: tuple[str, ...] | None = None
    """If set, a connection is only ever made to an IP address in one of these networks."""
    relay: str | None = None
    """For a bot in the sandbox: the Unix socket that hands out sockets in the bot's own network."""
    container: str | None = None
    untimed: bool = False
    """Its replies have no deadline, because a person is debugging it."""

    def permits(self, ip: str) -> bool:
        if self.within is None:
            return True
        address = ip_address(ip)
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in ip_network(network) for network in self.within)

    @property
    def secure(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def host_and_port(self) -> tuple[str, int]:
        parts = urlsplit(self.url)
        return (parts.hostname or "").encode("idna").decode(), parts.port or (443 if self.secure else 80)

    def head(self, method: str, endpoint: str) -> bytes:
        """The request line and the fixed headers. The endpoint goes between the URL's path and its query."""
        parts = urlsplit(self.url)
        target = f"{parts.path.rstrip('/')}/{endpoint}" + (f"?{parts.query}" if parts.query else "")
        host = self.host_and_port[0]
        authority = (f"[{host}]" if ":" in host else host) + (f":{parts.port}" if parts.port else "")
        lines = [f"{method} {quote(target, safe=_URL_SAFE)} HTTP/1.1", f"Host: {authority}"]
        if parts.username is not None:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            lines.append(f"Authorization: Basic {base64.b64encode(login).decode()}")
        return "".join(f"{line}\r\n" for line in lines).encode()


def without_secrets(url: str) -> str:
    """A URL without its login and its query, either of which may hold a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
