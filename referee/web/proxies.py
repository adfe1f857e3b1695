"""Whose X-Forwarded-For and X-Forwarded-Proto the site believes."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.proxy_headers import proxy_headers_middleware

from referee.errors import BadInput
from referee.hosting.remote import in_container

Network = IPv4Network | IPv6Network


def proxy_networks(given: Iterable[str]) -> list[Network]:
    """Those given, or else this machine's own addresses."""
    networks = []
    for text in " ".join(given).replace(",", " ").split() or _this_machine():
        try:
            networks.append(ip_network(text, strict=False))
        except ValueError:
            raise BadInput(
                f"--proxy must be an IP address or a network such as 10.1.0.0/16, not {text[:64]!r}."
            ) from None
    return networks


def _this_machine() -> list[str]:
    """In a container, a caller on the host's loopback comes from the container's gateway."""
    addresses = ["127.0.0.1", "::1"]
    if in_container():
        with suppress(OSError):
            addresses += gateways(Path("/proc/net/route").read_text("ascii"))
    return addresses


def gateways(routes: str) -> list[str]:
    rows = [line.split() for line in routes.splitlines()]
    return [
        str(IPv4Address(int(row[2], 16).to_bytes(4, sys.byteorder))) for row in rows if row[1] == "00000000"
    ]


def believing(app: WSGIApplication, proxies: Sequence[Network]) -> WSGIApplication:
    headers = {"x-forwarded-for", "x-forwarded-proto"}
    proxied = proxy_headers_middleware(app, trusted_proxy="*", trusted_proxy_headers=headers)
    direct = proxy_headers_middleware(app)

    def choose(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        caller = ip_address(environ["REMOTE_ADDR"])
        chosen: WSGIApplication = proxied if any(caller in network for network in proxies) else direct
        return chosen(environ, start_response)

    return choose
