"""Waitress on one thread.

The referee asks a bot one thing at a time. Waitress's pool of threads would only add two hand-offs to
each request, during which its socket loop and its worker contend for the interpreter.
"""

from collections import deque
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server


class Server:
    def __init__(self, app: WSGIApplication, host: str, port: int) -> None:
        self._sockets: dict[int, Any] = {}
        self._waiting: deque[HTTPChannel] = deque()
        dispatcher: Any = self
        listener: Any = create_server(app, self._sockets, _dispatcher=dispatcher, host=host, port=port)
        # A host name may have several addresses, and waitress then lists them.
        port = (
            listener.effective_listen[0][1]
            if hasattr(listener, "effective_listen")
            else listener.effective_port
        )
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def add_task(self, channel: HTTPChannel) -> None:
        """Waitress calls this with the channel locked, so the request cannot be answered yet."""
        self._waiting.append(channel)

    def run(self) -> None:
        while True:
            # Windows delivers Ctrl-C only between waits, so they are kept short.
            wasyncore.poll(1.0, self._sockets)
            while self._waiting:
                self._waiting.popleft().service()
