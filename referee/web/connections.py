"""Keeps slow, stalled and idle connections from holding up other visitors.

Waitress has a fixed number of threads and of connections, and no public way to take either back from a
client. So this extends its channel, and the project pins its version.
"""

import select
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer

THREADS = 24
MAX_CONNECTIONS = 800 if hasattr(select, "poll") else 400
"""Windows has only `select`, which takes 512 sockets. The server accepts 100 more than this while it makes room."""
MAX_STALLED = 100
STALLED_SECONDS = 5
BACKLOG_BYTES = 1 << 18
"""How much of a reply may wait for its reader before the thread that writes it waits too."""


class _Serving(threading.local):
    """About the request that this thread serves."""

    written = 0
    has_own_thread = False


_serving = _Serving()


class Connections:
    def __init__(self, server: BaseWSGIServer) -> None:
        self._server: Any = server
        self._threads = THREADS
        self._lock = threading.Lock()

    def add_threads(self, number: int) -> None:
        with self._lock:
            self._threads += number
            self._server.task_dispatcher.set_thread_count(self._threads)

    def make_room(self) -> None:
        """Past a limit, drop the connections that have kept the server waiting for longest."""
        channels = [channel for channel in list(self._server.active_channels.values()) if not channel.dropped]
        if len(channels) <= MAX_STALLED:
            return
        waiting = [channel for channel in channels if channel.total_outbufs_len or not channel.requests]
        waiting.sort(key=lambda channel: (channel.uploading, channel.last_activity))
        since = time.time() - STALLED_SECONDS
        stalled = [
            channel for channel in waiting if channel.total_outbufs_len and channel.last_activity < since
        ]
        for channel in (*stalled[:-MAX_STALLED], *waiting[: max(0, len(channels) - MAX_CONNECTIONS)]):
            channel.drop()


class Channel(HTTPChannel):
    dropped = False
    uploading = False
    """Whether a signed-in sender's large body is arriving. Such a connection is the last to be dropped."""

    def __init__(self, connections: Connections, *arguments: Any, **keywords: Any) -> None:
        self._connections = connections
        super().__init__(*arguments, **keywords)
        connections.make_room()

    def drop(self) -> None:
        """Any thread may call this, so the closing is left to the server's loop."""
        self.dropped = True
        with suppress(OSError):
            if connection := self.socket:
                connection.shutdown(socket.SHUT_RDWR)

    def readable(self) -> bool:
        return not self.dropped and super().readable()

    def writable(self) -> bool:
        """The loop asks this before each wait. On Windows it would never see the hang-up of a dropped connection."""
        if self.dropped:
            self.handle_close()
            return False
        return super().writable()

    def next_is_slow(self) -> bool:
        """Whether the request that is about to be served may take minutes."""
        return False

    def _take_own_thread(self) -> None:
        """Give the pool another thread for as long as this request keeps one."""
        if not _serving.has_own_thread:
            _serving.has_own_thread = True
            self._connections.add_threads(1)
            self._connections.make_room()

    def write_soon(self, data: Any) -> int:
        _serving.written += len(data)
        if _serving.written + self.total_outbufs_len > BACKLOG_BYTES:
            self._take_own_thread()
        return super().write_soon(data)

    def service(self) -> None:
        _serving.written, _serving.has_own_thread = 0, False
        try:
            if self.next_is_slow():
                self._take_own_thread()
            super().service()
        finally:
            if _serving.has_own_thread:
                self._connections.add_threads(-1)
