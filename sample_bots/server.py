"""The kit's HTTP server, on the standard library alone.

It runs on the caller's thread, so a bot's functions are called one at a time and need no locks. It waits on all
its connections at once, so a caller that stalls holds up no other.
"""

import selectors
import socket
from contextlib import suppress
from typing import cast

from sample_bots.http_connection import HttpConnection, Routes

MAX_CONNECTIONS = 200
"""Below the 256 open files that macOS allows by default. One more closes the one that was idle longest."""


class Server:
    def __init__(self, routes: Routes, host: str, port: int) -> None:
        self._routes = routes
        self._selector = selectors.DefaultSelector()
        self._connections: dict[socket.socket, HttpConnection] = {}
        """In the order of their last use."""
        # A name such as localhost may have an IPv4 and an IPv6 address.
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, address in dict.fromkeys((entry[0], entry[4]) for entry in found):
            listener = socket.create_server((address[0], port, *address[2:]), family=family, backlog=1024)
            listener.setblocking(False)
            self._selector.register(listener, selectors.EVENT_READ)
            port = listener.getsockname()[1]
        self.url = f"http://[{host.strip('[]')}]:{port}" if ":" in host else f"http://{host}:{port}"

    def run(self) -> None:
        while True:
            # Windows delivers Ctrl-C only between waits, so they are kept short.
            for key, _ in self._selector.select(1.0):
                ready = cast(socket.socket, key.fileobj)
                if key.data is None:
                    self._accept(ready)
                elif ready in self._connections:
                    try:
                        self._serve(ready, key.events)
                    except OSError:
                        self._close(ready)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):  # the caller has gone already
            caller = listener.accept()[0]
            caller.setblocking(False)
            caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if len(self._connections) >= MAX_CONNECTIONS:
                self._close(next(iter(self._connections)))
            self._connections[caller] = HttpConnection(self._routes)
            self._selector.register(caller, selectors.EVENT_READ, "caller")

    def _serve(self, caller: socket.socket, waited_for: int) -> None:
        connection = self._connections[caller] = self._connections.pop(caller)
        try:
            if waited_for == selectors.EVENT_READ:
                if not (data := caller.recv(65536)):
                    self._close(caller)
                    return
                connection.receive(data)
            if connection.unsent:
                del connection.unsent[: caller.send(connection.unsent)]
                if connection.finished and not connection.unsent:
                    # Closing a socket that has unread bytes would reset it, and could lose the reply.
                    caller.shutdown(socket.SHUT_WR)
        except BlockingIOError:
            pass
        # Nothing more is read from a caller until it has taken its replies, so they cannot pile up.
        wait_for = selectors.EVENT_WRITE if connection.unsent else selectors.EVENT_READ
        if wait_for != waited_for:
            self._selector.modify(caller, wait_for, "caller")

    def _close(self, caller: socket.socket) -> None:
        del self._connections[caller]
        self._selector.unregister(caller)
        caller.close()
