"""A bot on a real socket whose every byte a test can script. As a program it serves on $PORT."""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

FIELDS = {"bid": "bid", "play": "card", "draw": "keep", "blind": "blind"}


def http(body, status="200 OK", headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


@dataclass
class Call:
    target: str
    headers: dict
    body: dict | None
    number: int
    """Counts decisions from 1."""
    connection: socket.socket

    @property
    def endpoint(self):
        return self.target.partition("?")[0].rpartition("/")[2]

    @property
    def move(self):
        return {FIELDS[self.endpoint]: 3 if self.endpoint == "bid" else self.body["legal"][0]}

    def hang_up(self, last_bytes=b""):
        self.connection.sendall(last_bytes)
        self.connection.shutdown(socket.SHUT_RDWR)
        return b""


class MockBot:
    """`script(call)` returns the bytes to send for a decision, or None for a plain legal move."""

    def __init__(self, script=lambda call: None, port=0, keep_calls=True, **info):
        self.script = script
        self.info = {"protocol": 1, "players": [2, 3, 4]} | info
        self.calls = []
        self.decisions = self.open = self.most_open = 0
        self.port = port
        self._keep_calls = keep_calls
        self._lock = threading.Lock()
        self._connections = []
        self.start()

    def start(self):
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=128)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self):
        for open_socket in [self._listener, *self._connections]:
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self._connections.append(connection)
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        with suppress(OSError), connection, connection.makefile("rb") as stream:
            while first := stream.readline():
                headers = {}
                while line := stream.readline().decode().strip():
                    name, _, value = line.partition(": ")
                    headers[name.lower()] = value
                body = json.loads(stream.read(int(headers.get("content-length", 0))) or "null")
                connection.sendall(self._reply(Call(first.split()[1].decode(), headers, body, 0, connection)))

    def _reply(self, call):
        if self._keep_calls:
            self.calls.append(call)
        if call.endpoint not in FIELDS:
            return http(self.info)
        with self._lock:
            self.decisions += 1
            call.number = self.decisions
            self.open += 1
            self.most_open = max(self.most_open, self.open)
        try:
            reply = self.script(call)
            return http(call.move) if reply is None else reply
        finally:
            with self._lock:
                self.open -= 1


def serve(script=lambda call: None, **info):
    MockBot(script, int(os.environ["PORT"]), keep_calls=False, **info)
    time.sleep(3600)


if __name__ == "__main__":
    serve()
