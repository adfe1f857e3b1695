"""From the bytes that a bot sent to a move, or to a fault."""

from functools import lru_cache
from typing import Any

import httptools
import msgspec

from protocol.messages import REPLY_FIELD, FaultKind, Move, Question
from protocol.validation import problem
from referee.game.hand import Hand, Turn
from referee.game.illegal import why_illegal

MAX_BODY = 64 * 1024
_MAX_WIRE = 8 * MAX_BODY  # room for the body in chunks of one byte
_CACHED_BODY = 256
_LARGEST_PUBLIC_BID = 99


class BotFault(Exception):
    """Scored against the bot. The detail goes into the public record, so it never quotes a reply or a URL."""

    def __init__(
        self, kind: FaultKind, detail: str, private_detail: str | None = None, unanswered: bool = False
    ) -> None:
        super().__init__(kind, detail, private_detail, unanswered)
        self.kind = kind
        self.detail = detail
        self.private_detail = private_detail or detail
        """For the bot's team and the organiser alone. This may quote the reply."""
        self.lifeless = unanswered or kind == "unreachable"
        """The bot may have died or hung."""


class Reply(dict[Question, Move | BotFault]):
    """A whole reply with a 2xx status. `reply[question]` is what it means as the answer to that question."""

    __slots__ = ("body", "keep_alive")

    def __init__(self, body: bytes, keep_alive: bool) -> None:
        self.body = body
        self.keep_alive = keep_alive

    def __missing__(self, question: Question) -> Move | BotFault:
        read = _read_move if len(self.body) <= _CACHED_BODY else _read_move.__wrapped__
        move = self[question] = read(question, self.body)
        return move


def decode(schema: str, body: bytes) -> Any:
    try:
        value = msgspec.json.decode(body)
    except (ValueError, RecursionError) as error:
        if not body:
            raise BotFault("malformed", "the reply is not JSON (it is empty)") from None
        raise _unreadable("the reply is not JSON", error) from None
    if sentence := problem(schema, value, quote=False):
        raise BotFault("malformed", sentence, problem(schema, value))
    return value


def _unreadable(detail: str, error: Exception) -> BotFault:
    """A parser's message may quote what it was given."""
    return BotFault("malformed", detail, f"{detail} ({error})")


def illegal(hand: Hand, turn: Turn, move: Move) -> BotFault:
    """A card or a small bid is a move of the game, and is public. A longer number could be anything."""
    why = why_illegal(hand, turn, move)
    if isinstance(move, int) and abs(move) > _LARGEST_PUBLIC_BID:
        return BotFault("illegal", f"bid a number that is not from 0 to {turn[2][-1]}", why)
    return BotFault("illegal", why)


@lru_cache(maxsize=4096)
def _read_move(question: Question, body: bytes) -> Move | BotFault:
    try:
        move: Move = decode(f"{question}-reply", body)[REPLY_FIELD[question]]
    except BotFault as fault:
        return BotFault(*fault.args)  # the cache must not keep the traceback alive
    return int(move) if question == "bid" else move


class Reader:
    """Gathers one reply. The `on_` methods are called by httptools."""

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        self._body = bytearray()
        self._received = 0
        self._status = 0
        self._framed = False
        self._declared = 0
        self._reply: Reply | None = None

    def feed(self, data: bytes) -> Reply | BotFault | None:
        """The outcome, once there is one."""
        self._received += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if self._reply is not None:
                self._reply.keep_alive = False
            elif not self._status:
                return _unreadable("the reply is not HTTP", error)
            elif 200 <= self._status < 300:
                return _unreadable("the reply's body is not valid HTTP", error)
        if self._status and not 200 <= self._status < 300:
            hint = "; redirects are not followed" if 300 <= self._status < 400 else ""
            return BotFault("http_error", f"the reply had status {self._status}, not 200{hint}")
        too_long = self._received > (_MAX_WIRE if self._status else MAX_BODY)
        if too_long or max(len(self._body), self._declared) > MAX_BODY:
            return BotFault("malformed", "the reply is over 64 KiB")
        return self._reply

    def at_close(self) -> Reply | None:
        """httptools has no event for a body that ends with the connection."""
        return Reply(bytes(self._body), keep_alive=False) if self._status and not self._framed else None

    def on_message_begin(self) -> None:
        if self._reply is not None:
            raise ValueError("a second reply")

    def on_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        if name == b"content-length":
            self._framed = True
            self._declared = int(value)
        elif name == b"transfer-encoding":
            self._framed = True

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        interim = 100 <= status < 200 and status != 101
        self._status = 0 if interim else status or -1

    def on_body(self, part: bytes) -> None:
        self._body += part

    def on_message_complete(self) -> None:
        if self._status:
            self._reply = Reply(bytes(self._body), self._parser.should_keep_alive())
