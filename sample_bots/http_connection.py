"""The server's side of one HTTP/1.1 connection (RFC 9112): bytes in, bytes out, and no socket."""

from __future__ import annotations

import json
import re
import sys
import traceback
from collections.abc import Callable, Generator
from http import HTTPStatus
from typing import TypeVar

MAX_HEAD_BYTES = 64 * 1024
MAX_BODY_BYTES = 1024 * 1024

Routes = dict[str, tuple[str, Callable[[bytes], tuple[int, bytes]]]]
"""For each path, its method, and a function from the request's body to the reply's status and JSON."""

Value = TypeVar("Value")
_Reading = Generator[None, None, Value]
"""Yields whenever it needs more bytes."""

_KIT_MODULES = (__name__, "sample_bots.kit")
_HEAD = re.compile(r"[\r\n]*([A-Z]+) (?:https?://[^/ ]*)?/*(/[^? ]*)\S* HTTP/1\.([01])\r?\n")
_HEADERS_USED = re.compile(r"\n(content-length|transfer-encoding|connection|expect):([^\r\n]*)")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;.*)?\r?\n")
_END_OF_LINE, _END_OF_HEAD = re.compile(rb"\n"), re.compile(rb"\n\r?\n")
_REPLY_HEADS = {
    status.value: f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n".encode()
    for status in HTTPStatus
}


def error_body(sentence: str) -> bytes:
    return json.dumps({"error": sentence}).encode()


class _Refusal(Exception):
    """The end of this request cannot be found, so no other can follow it on the connection."""

    def __init__(self, status: int, sentence: str) -> None:
        self.status, self.sentence = status, sentence


class HttpConnection:
    def __init__(self, routes: Routes) -> None:
        self.unsent = bytearray()
        """The replies. The caller removes what it has sent."""
        self.finished = False
        """No further request is answered, and the connection ends once `unsent` is empty."""
        self._routes = routes
        self._received = bytearray()
        self._answering = self._answer_all()

    def receive(self, data: bytes) -> None:
        if not self.finished:
            self._received += data
            next(self._answering, None)

    def _answer_all(self) -> _Reading[None]:
        try:
            while not self.finished:
                yield from self._answer_one()
        except _Refusal as refusal:
            self.finished = True
            self._reply(refusal.status, error_body(refusal.sentence))

    def _answer_one(self) -> _Reading[None]:
        head = (yield from self._read_through(_END_OF_HEAD)).decode("latin-1")
        if not (request_line := _HEAD.match(head)):
            raise _Refusal(400, "This is not an HTTP/1.1 request.")
        method, path, minor_version = request_line.groups()
        headers: dict[str, str] = {}
        for name, value in _HEADERS_USED.findall(head.lower()):
            headers[name] = f"{headers[name]},{value}" if name in headers else value.strip()
        body = yield from self._read_body(headers)
        self.finished = minor_version == "0" or "close" in headers.get("connection", "")
        self._reply(
            *self._route("GET" if method == "HEAD" else method, path, body), send_body=method != "HEAD"
        )

    def _route(self, method: str, path: str, body: bytes) -> tuple[int, bytes, bytes]:
        """The reply's status, its body, and any header that only this reply has."""
        if path not in self._routes:
            return 404, error_body(f"A bot answers only at {', '.join(self._routes)}."), b""
        allowed, answer = self._routes[path]
        if method != allowed:
            return 405, error_body(f"Use {allowed} for {path}."), f"Allow: {allowed}\r\n".encode()
        try:
            return *answer(body), b""
        except Exception as error:
            _print_traceback(error)
            return 500, error_body("The bot raised an exception. Its traceback is on its stderr."), b""

    def _reply(self, status: int, body: bytes, header: bytes = b"", send_body: bool = True) -> None:
        if self.finished:
            header += b"Connection: close\r\n"
        self.unsent += b"%b%bContent-Length: %d\r\n\r\n" % (_REPLY_HEADS[status], header, len(body))
        if send_body:
            self.unsent += body

    def _read_body(self, headers: dict[str, str]) -> _Reading[bytes]:
        encoding, length = headers.get("transfer-encoding"), headers.get("content-length", "0")
        if encoding not in (None, "chunked"):
            raise _Refusal(501, "The only Transfer-Encoding that a bot reads is chunked.")
        if not length.isdecimal() or len(length) > 20 or (encoding and "content-length" in headers):
            raise _Refusal(400, "Send either one Content-Length, as a number, or a chunked body.")
        size = _within_limit(int(length))
        if headers.get("expect") == "100-continue":
            self.unsent += b"HTTP/1.1 100 Continue\r\n\r\n"
        return (yield from self._read_chunks() if encoding else self._read(size))

    def _read_chunks(self) -> _Reading[bytes]:
        body = bytearray()
        while size_line := _CHUNK_SIZE.fullmatch((yield from self._read_through(_END_OF_LINE))):
            if not (size := int(size_line[1], 16)):
                while (yield from self._read_through(_END_OF_LINE)).strip():
                    pass  # trailers
                return bytes(body)
            _within_limit(len(body) + size)
            body += yield from self._read(size)
            if (yield from self._read_through(_END_OF_LINE)).strip():
                break
        raise _Refusal(400, "A chunk of the body does not have the size that it states.")

    def _read(self, size: int) -> _Reading[bytes]:
        while len(self._received) < size:
            yield
        return self._take(size)

    def _read_through(self, ending: re.Pattern[bytes]) -> _Reading[bytes]:
        searched = 0
        while not (found := ending.search(self._received, searched, MAX_HEAD_BYTES)):
            if len(self._received) >= MAX_HEAD_BYTES:
                raise _Refusal(431, "The request's headers are over 64 KiB.")
            searched = max(len(self._received) - 2, 0)  # the ending may have begun to arrive
            yield
        return self._take(found.end())

    def _take(self, size: int) -> bytes:
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken


def _print_traceback(error: Exception) -> None:
    """From the first frame that is the bot's own, and in one write, so that other output cannot split it."""
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__name__") in _KIT_MODULES:
        frames = frames.tb_next
    print(
        "".join(traceback.format_exception(type(error), error, frames)), end="", file=sys.stderr, flush=True
    )


def _within_limit(body_size: int) -> int:
    if body_size > MAX_BODY_BYTES:
        raise _Refusal(413, "The request's body is over 1 MiB, which no decision is.")
    return body_size
