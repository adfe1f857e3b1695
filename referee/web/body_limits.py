"""How much of a body the server takes. Waitress stores all of it before the app runs, so this looks first."""

import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from waitress.buffers import FileBasedBuffer
from waitress.parser import HTTPRequestParser

from referee.service.bots.upload_store import UploadStore
from referee.service.bots.uploads import MAX_UPLOAD
from referee.service.people.access import Actor
from referee.web.connections import Channel

MAX_BODY = 2_000_000
MAX_UPLOAD_BODY = MAX_UPLOAD + 100_000
"""With room for the rest of a form."""
UPLOAD_ADDRESSES = ("/api/v1/bots", "/team")
# Headers for the app. No client can send these, because waitress puts a client's header names in capitals.
UNREAD = "pikk.unread"
"""Why the body was not taken."""
ARRIVED = "pikk.arrived"
"""When a submission's last byte came in."""

_LINGER_SECONDS = 30

Sender = Callable[[str, dict[str, str]], Actor]
"""Who sent these headers to this path."""


def is_upload(method: str, path: str) -> bool:
    return method == "POST" and path in UPLOAD_ADDRESSES


def spool(folder: Path) -> Any:
    return tempfile.SpooledTemporaryFile(500_000, dir=str(folder))


class BodyLimits:
    def __init__(self, uploads: UploadStore, sender: Sender) -> None:
        self.uploads = uploads
        self._sender = sender
        self._arriving: WeakValueDictionary[int, _Request] = WeakValueDictionary()

    def channel(self, *arguments: Any, **keywords: Any) -> Channel:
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
                # A team sends one large body at a time. The newer wins, since the older may have gone silent.
                if earlier := self._arriving.get(actor.team_id):
                    earlier.give_way()
                self._arriving[actor.team_id] = request
            request.admitted = request.channel.uploading = True
        return None


class _Request(HTTPRequestParser):
    command: Any
    path: str
    headers: dict[str, str]
    admitted = False
    _replaced = False

    def __init__(self, adjustments: Any, limits: BodyLimits, channel: "_Channel") -> None:
        super().__init__(adjustments)
        self._limits = limits
        self.arrival = ExitStack()
        self.channel = channel

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = FileBasedBuffer(spool(self._limits.uploads.incoming))  # type: ignore[assignment]

    def received(self, data: bytes) -> int:
        if self._replaced:
            return self._turn_away("replaced", data)
        try:
            taken = super().received(data)
        except OSError:
            return self._turn_away("disk", data)
        size = max(self.content_length, len(self.body_rcv) if self.body_rcv is not None else 0)
        if size > MAX_BODY and not self.error and (objection := self._limits.objection(self, size)):
            return self._turn_away(objection, data)
        if self.body_bytes_received > 2 * size + MAX_BODY:  # chunks' own headers are held in memory
            return self._turn_away("size", data)
        if self.completed and self.body_rcv is not None and not self.error:
            self._note_arrival()
        return taken

    def _note_arrival(self) -> None:
        self.channel.uploading = False
        # Behind another request on its connection, it would keep a league waiting as long as its sender liked.
        if is_upload(self.command, self.path) and not self.channel.requests:
            self.headers[ARRIVED] = self.arrival.enter_context(self._limits.uploads.arrival()).isoformat()

    def give_way(self) -> None:
        if self.channel.connected and not self.completed:
            self._replaced = True
            self.channel.received(b" ")  # waitress passes a request on only when it has received something

    def close(self) -> None:
        self.arrival.close()
        with suppress(OSError):  # closing flushes, which a full disk refuses again
            super().close()

    def _turn_away(self, objection: str, data: bytes) -> int:
        """Pass the request on with no body, for the app to word the refusal."""
        self.close()
        self.body_rcv = None
        self.headers.update({UNREAD: objection, "CONTENT_LENGTH": "0", "CONNECTION": "close"})
        self.completed, self.expect_continue = True, False
        self.channel.unread, self.channel.uploading = True, False
        return len(data)


class _Channel(Channel):
    """Closing on a client that is still sending would reset it before it reads why. So the rest is read and dropped."""

    requests: list[Any]
    unread = False
    _linger_until: float | None = None

    def received(self, data: bytes) -> bool:
        if not self.unread:
            return super().received(data)
        if self._linger_until and time.monotonic() > self._linger_until:
            self.will_close = True
        return False

    def next_is_slow(self) -> bool:
        """A submission may wait for unpacking, a registry or a DNS look-up."""
        return any(ARRIVED in request.headers for request in self.requests[:1])

    def write_soon(self, data: Any) -> int:
        for request in self.requests[:1]:
            request.arrival.close()  # once there is a reply, the submission is stored or refused
        return super().write_soon(data)

    def handle_close(self) -> None:
        if self.unread and self.will_close and self.connected and not self._linger_until:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)  # type: ignore[union-attr]
                self.will_close, self._linger_until = False, time.monotonic() + _LINGER_SECONDS
                return
        if isinstance(self.request, _Request):
            self.request.close()  # an upload that was cut off gives its disk space back at once
        super().handle_close()
