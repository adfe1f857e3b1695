"""The production server around the Flask app."""

import logging
import socket
import sys
from functools import partial
from typing import Any

import psutil
from flask import Flask
from waitress.server import BaseWSGIServer, create_server

from referee.errors import BadInput
from referee.web.bodies import sender
from referee.web.body_limits import BodyLimits


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise BadInput(
            f"Cannot listen on {host}:{port} ({error.strerror}): choose another --host or --port."
        ) from None


def network_address() -> str | None:
    addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
    return next(
        (a.address for a in addresses if a.family == socket.AF_INET and not a.address.startswith("127.")),
        None,
    )


def server_for(app: Flask, listener: socket.socket, behind_proxy: bool) -> BaseWSGIServer:
    # Waitress warns of every request that waits for a thread, which is normal with many viewers.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    proxy: dict[str, Any] = (
        {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
        if behind_proxy
        else {}
    )
    server = create_server(
        app,
        sockets=[listener],
        threads=24,
        connection_limit=900,
        asyncore_use_poll=True,
        channel_timeout=60,
        recv_bytes=1 << 17,
        max_request_body_size=sys.maxsize,  # the intake has the limits, and words its refusals
        max_request_header_size=32768,
        ident="",
        **proxy,
    )
    assert isinstance(server, BaseWSGIServer)
    intake = BodyLimits(app.extensions["site"].uploads.incoming, partial(sender, app))
    server.channel_class = intake.channel  # type: ignore[assignment]
    return server
