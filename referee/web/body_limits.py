"""How much of a body the server takes. Waitress stores all of it before the app runs, so this looks first."""

import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from waitress.buffers import FileBasedBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from referee.service.bots.uploads import MAX_UPLOAD
from referee.service.people.access import Actor

MAX_BODY = 2_000_000
MAX_UPLOAD_BODY = MAX_UPLOAD + 100_000
"""With room for the rest of a form."""
UPLOAD_ADDRESSES = ("/api/v1/bots", "/team")
UNREAD = "pikk.unread"
"""A header that no client can send, as its name is not in capitals. It says why the body was not taken."""

_LINGER_SECONDS = 30

Sender = Callable[[str, dict[str, str]], Actor]
"""Who sent these headers to this path."""


def is_upload(method: str, path: str) -> bool:
    return method == "POST" and path in UPLOAD_ADDRESSES


def spool(folder: Path) -> Any:
    return tempfile.SpooledTemporaryFile(500_000, dir=str(folder))


class BodyLimits:
    def __init__(self, folder: Path, sender: Sender) -> None:
        self.folder = folder
        self._sender = sender
        self._arriving: WeakValueDictionary[int, _Request] = WeakValueDictionary()

    def channel(self, *arguments: Any, **keywords: Any) -> HTTPChannel:
        channel = _Channel(*arguments, **keywords)
        channel.parser_class = lambda adjustments: _Request(adjustments, self, channel)  # type: ignore[assignment]
        return channel

    def objection(self, request: "_Request", size: int) -> str | None:
        """Why a body of more than the ordinary limit is not taken."""
        if not is_upload(request.command, request.path) or size > MAX_UPLOAD_BODY:
            return "size"
        if not request.admitted:
            actor = self._sender(request.path, dict(request.headers))
            if not actor.signed_in:
                return "stranger"
            if actor.team_id is not None:
                other = self._arriving.get(actor.team_id)
                if other and other.channel.connected and not other.completed:
                    return "busy"
                self._arriving[actor.team_id] = request
            request.admitted = True
        return None


class _Request(HTTPRequestParser):
    command: Any
    path: str
    headers: dict[str, str]
    admitted = False

    def __init__(self, adjustments: Any, intake: BodyLimits, channel: "_Channel") -> None:
        super().__init__(adjustments)
        self._intake = intake
        self.channel = channel

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = FileBasedBuffer(spool(self._intake.folder))  # type: ignore[assignment]

    def received(self, data: bytes) -> int:
        try:
            taken = super().received(data)
        except OSError:
            return self._turn_away("disk", data)
        size = max(self.content_length, len(self.body_rcv) if self.body_rcv is not None else 0)
        if size > MAX_BODY and not self.error and (objection := self._intake.objection(self, size)):
            return self._turn_away(objection, data)
        if self.body_bytes_received > 2 * size + MAX_BODY:  # chunks' own headers are held in memory
            return self._turn_away("size", data)
        return taken

    def close(self) -> None:
        with suppress(OSError):  # closing flushes, which a full disk refuses again
            super().close()

    def _turn_away(self, objection: str, data: bytes) -> int:
        """Pass the request on with no body, for the app to word the refusal."""
        self.close()
        self.body_rcv = None
        self.headers.update({UNREAD: objection, "CONTENT_LENGTH": "0", "CONNECTION": "close"})
        self.completed, self.expect_continue, self.channel.unread = True, False, True
        return len(data)


class _Channel(HTTPChannel):
    """Closing on a client that is still sending would reset it before it reads why. So the rest is read and dropped."""

    unread = False
    _linger_until: float | None = None

    def received(self, data: bytes) -> bool:
        if not self.unread:
            return super().received(data)
        if self._linger_until and time.monotonic() > self._linger_until:
            self.will_close = True
        return False

    def handle_close(self) -> None:
        if self.unread and self.will_close and self.connected and not self._linger_until:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)  # type: ignore[union-attr]
                self.will_close, self._linger_until = False, time.monotonic() + _LINGER_SECONDS
                return
        if isinstance(self.request, _Request):
            self.request.close()  # an upload that was cut off gives its disk space back at once
        super().handle_close()
