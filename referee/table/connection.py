"""The connection to one bot: one request at a time, with a deadline on the whole reply."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Protocol, cast

from protocol.messages import REPLY_FIELD
from referee.errors import RefereeFailure
from referee.table.address import Address
from referee.table.clock import Clock
from referee.table.connect import Connector
from referee.table.replies import BotFault, Reader, Reply

LATE_DEADLINES = 5

Answer = Reply | BotFault | RefereeFailure
Listener = Callable[[Answer, float], None]
"""Takes the answer, and the seconds that the bot took. Callbacks cost far less than a future for each call."""

_POST = b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
_QUICKACK = getattr(socket, "TCP_QUICKACK", None)

# A quick bot sends the same few dozen replies over and over, so each is parsed once.
_parsed: dict[bytes, Reply] = {}


class Priority(Protocol):
    """Gives a seat the CPU while it thinks."""

    def still_thinking(self, seconds: float) -> float:
        """Called at each tick. Gives the seconds just lost in getting it the CPU, which are not the bot's."""

    def answered(self) -> bool:
        """Take the CPU back. False if the seat should have had it, and did not."""

    async def settle(self) -> None:
        """Wait until the CPU has been taken back."""


class BotConnection:
    """It outlasts its sockets: one that is closed is opened again for the next request."""

    def __init__(
        self, address: Address, clock: Clock, priority_of: Callable[[str], Priority] | None = None
    ) -> None:
        """`priority_of` takes the id of the seat's container."""
        self._priority_of = priority_of
        self.started = 0.0
        self._clock = clock
        self._socket: _Socket | None = None
        self._connecting: asyncio.Task[None] | None = None
        self._listener: Listener | None = None
        self._request = b""
        self._late = False
        self.point_at(address)
        clock.connections.append(self)

    def point_at(self, address: Address) -> None:
        self._hang_up()
        self.address = address
        self._priority = (
            self._priority_of(address.container) if self._priority_of and address.container else None
        )
        self._connector = Connector(address)
        self._templates = {
            endpoint: address.head("POST", endpoint).replace(b"%", b"%%") + _POST
            for endpoint in (*REPLY_FIELD, "end")
        }

    def post(self, endpoint: str, body: bytes, listener: Listener) -> None:
        self._listener = listener
        self._request = self._templates[endpoint] % (len(body), body)
        if not self._socket:
            self._connect(0)
        elif (unsent := self._clock.unsent) is not None:
            unsent.append(self)
        else:
            self.send()

    @property
    def last_body(self) -> bytes:
        return self._request.partition(b"\r\n\r\n")[2]

    def send(self) -> None:
        if opened := self._socket:
            self.started = perf_counter()
            opened.write(self._request)

    async def ask(self, endpoint: str, body: bytes | None = None) -> tuple[Reply, float]:
        """`post` as a coroutine that raises its faults. With no body it is a GET, on a new connection."""
        answered: asyncio.Future[tuple[Answer, float]] = asyncio.get_running_loop().create_future()

        def listener(answer: Answer, seconds: float) -> None:
            if not answered.done():
                answered.set_result((answer, seconds))

        if body is None:
            self._hang_up()
            self._listener, self._request = listener, self.address.head("GET", endpoint) + b"\r\n"
            self._connect(0)
        else:
            self.post(endpoint, body, listener)
        answer, seconds = await answered
        if isinstance(answer, Exception):
            raise answer
        return answer, seconds

    def check(self, seconds: float) -> None:
        if not (self._listener and self._socket):
            return
        if self._priority:
            delay = self._priority.still_thinking(seconds)
            self.started += delay
            seconds -= delay
        if seconds > self._clock.deadline and not self.address.untimed:
            self._late = True
            if seconds > self._clock.deadline * (1 + LATE_DEADLINES):
                self._answer(BotFault("timeout", ""))

    async def settle(self) -> None:
        if self._priority:
            await self._priority.settle()

    def close(self) -> None:
        self._listener = None
        self._hang_up()
        if self._connecting:
            self._connecting.cancel()

    def _connect(self, used: float) -> None:
        """Connect off the clock, then send the request with `used` seconds already on it."""

        async def connect() -> None:
            opened = _Socket(self)
            try:
                await self._connector.connect(lambda: opened)
            except (BotFault, RefereeFailure) as trouble:
                self._answer(trouble)
                return
            if opened.closed:
                self._answer(BotFault("unreachable", "the connection was closed before the request was sent"))
                return
            self._socket = opened
            self.started = perf_counter() - used
            opened.write(self._request)

        self._connecting = asyncio.create_task(connect())

    def _hang_up(self) -> None:
        if opened := self._socket:
            self._socket = None
            opened.transport.abort()

    def _answer(self, answer: Answer) -> None:
        now = perf_counter()
        if now - self.started > self._clock.longest_step:
            self._clock.forgive_stall(now)
        seconds = now - self.started
        if not (isinstance(answer, Reply) and answer.keep_alive):
            self._hang_up()
        if self._priority and not self._priority.answered() and self._late:
            self._late, answer = False, RefereeFailure("Docker did not give a bot its share of the CPU.")
        if self._late:
            self._late = False
            what = "the reply took" if isinstance(answer, Reply) else "there was no whole reply after"
            deadline = self._clock.deadline_ms
            answer = BotFault(
                "timeout",
                f"{what} {seconds * 1000:.0f} ms, and the deadline is {deadline} ms",
                unanswered=not isinstance(answer, Reply),
            )
        listener, self._listener = self._listener, None
        if listener:
            self._clock.deliver(listener, answer, seconds)

    def _lost(self, opened: "_Socket") -> None:
        self._socket = None
        if not self._listener:
            return
        reader = opened.reader
        if reader and (reply := reader.at_close()) is not None:
            self._answer(reply)
        elif opened.reused and not reader and not self._late:
            # The clock runs on, or hanging up would buy a bot a second deadline.
            now = perf_counter()
            self._clock.forgive_stall(now)
            self._connect(now - self.started)
        else:
            when = "in the middle of the reply" if reader else "without a reply"
            self._answer(BotFault("unreachable", f"the connection was closed {when}"))


class _Socket(asyncio.Protocol):
    def __init__(self, owner: BotConnection) -> None:
        self.owner = owner
        self.reader: Reader | None = None
        self.reused = False
        self.closed = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.write = self.transport.write

    def data_received(self, data: bytes) -> None:
        data = bytes(data)  # on Windows, Python 3.11 gives a bytearray, which cannot be a key
        owner = self.owner
        if owner._socket is not self or not owner._listener:
            # Bytes that nobody asked for must not pass for the next reply.
            self.transport.abort()
            self.connection_lost(None)
            return
        answer = None if self.reader else _parsed.get(data)
        if answer is not None or (answer := self._read(data)) is not None:  # type: ignore[assignment]
            self.reused = True
            owner._answer(answer)

    def _read(self, data: bytes) -> Reply | BotFault | None:
        reader = self.reader or Reader()
        answer = reader.feed(data)
        if answer is None:
            self.reader = reader
            # A server that writes its headers and its body apart waits for our ACK, which is delayed 40 ms.
            if _QUICKACK:
                with suppress(OSError):
                    self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)
            return None
        if not self.reader and isinstance(answer, Reply) and len(data) < 1024:
            if len(_parsed) > 4096:
                _parsed.clear()
            _parsed[data] = answer
        self.reader = None
        return answer

    def connection_lost(self, error: Exception | None) -> None:
        self.closed = True
        if self.owner._socket is self:
            self.owner._lost(self)
