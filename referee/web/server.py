"""The production server around the Flask app."""

import logging
import socket
import sys
from collections.abc import Sequence
from functools import partial

import psutil
from flask import Flask
from waitress.server import BaseWSGIServer, create_server

from referee.errors import BadInput
from referee.web.bodies import sender
from referee.web.body_limits import BodyLimits
from referee.web.connections import BACKLOG_BYTES, MAX_CONNECTIONS, THREADS, Connections
from referee.web.proxies import Network, believing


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


def server_for(app: Flask, listener: socket.socket, proxies: Sequence[Network] = ()) -> BaseWSGIServer:
    # Waitress warns of every request that waits for a thread, which is normal with many viewers.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        believing(app, proxies),
        sockets=[listener],
        threads=THREADS,
        connection_limit=MAX_CONNECTIONS + 100,  # waitress stops accepting here, so room is made earlier
        outbuf_high_watermark=BACKLOG_BYTES,
        asyncore_use_poll=True,
        channel_timeout=60,
        recv_bytes=1 << 17,
        max_request_body_size=sys.maxsize,  # BodyLimits has the limits
        max_request_header_size=32768,
        clear_untrusted_proxy_headers=False,  # `believing` clears them
        ident="",
    )
    assert isinstance(server, BaseWSGIServer)
    limits = BodyLimits(app.extensions["site"].uploads, partial(sender, app))
    server.channel_class = partial(limits.channel, Connections(server))  # type: ignore[assignment]
    return server
