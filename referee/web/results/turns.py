"""Lets downloads that are costly to make take turns, so that together they leave most of the site to others."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from werkzeug.exceptions import TooManyRequests

MOST_AT_ONCE = 12
"""Half of the server's threads."""
MOST_EACH = 4
TURN_SECONDS = 0.02
STALLED_SECONDS = 1.0


@dataclass(eq=False)
class _Download:
    who: object
    busy_until: float


class Turns:
    """One download works at a time, and rests for as long as it worked.

    A download whose reader has stopped reading holds no turn, and counts against no limit.
    """

    def __init__(
        self, clock: Callable[[], float] = time.monotonic, rest: Callable[[float], None] = time.sleep
    ) -> None:
        self._clock = clock
        self._rest = rest
        self._turn = threading.Lock()
        self._lock = threading.Lock()
        self._busy: set[_Download] = set()

    def paced(self, who: object, make: Callable[[], Iterator[bytes]]) -> Iterator[bytes]:
        download = _Download(who, self._clock() + STALLED_SECONDS)
        with self._lock:
            self._busy = {other for other in self._busy if other.busy_until > self._clock()}
            if len(self._busy) >= MOST_AT_ONCE or sum(other.who == who for other in self._busy) >= MOST_EACH:
                limit = f"{MOST_EACH} archives at once for you, and {MOST_AT_ONCE} for the whole site"
                raise TooManyRequests(limit, retry_after=10)
            self._busy.add(download)
        try:
            return self._pieces(download, make())
        except BaseException:
            download.busy_until = 0
            raise

    def _pieces(self, download: _Download, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            while made := self._take_turn(download, pieces):
                yield made
        finally:
            download.busy_until = 0

    def _take_turn(self, download: _Download, pieces: Iterator[bytes]) -> bytes:
        with self._lock:
            download.busy_until = math.inf
            self._busy.add(download)
        with self._turn:
            began, made = self._clock(), bytearray()
            for piece in pieces:
                made += piece
                if made and self._clock() - began >= TURN_SECONDS:
                    break
            self._rest(self._clock() - began)
        download.busy_until = self._clock() + STALLED_SECONDS
        return bytes(made)
