"""The parts of a page that site.js asks for again and again."""

import gzip
import hashlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from flask import Response, current_app, get_template_attribute, request
from flask.blueprints import BlueprintSetupState
from markupsafe import Markup

from referee.web.auth import actor
from referee.web.pages.routing import blueprint


@dataclass
class Live:
    head: Markup
    body: Markup
    frame: tuple[object, ...]
    """What the rest of the page depends on. When it changes, the page is loaded again."""

    @cached_property
    def html(self) -> bytes:
        return (self.head + self.body).encode()

    @cached_property
    def packed(self) -> bytes:
        return gzip.compress(self.html, 3)

    @cached_property
    def state(self) -> str:
        return _digest(repr(self.frame).encode())

    @cached_property
    def version(self) -> str:
        return _digest(self.html + self.state.encode())


class _Slot:
    """One page's live parts. The first reader makes them, and that page's other readers wait."""

    def __init__(self) -> None:
        self.making = threading.Lock()
        self.live: Live | None = None


class RecentParts:
    """What was made within this second, so that a hall full of viewers costs little more than one."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._second = 0
        self._slots: defaultdict[str, _Slot] = defaultdict(_Slot)

    def forget(self) -> None:
        with self._lock:
            self._slots.clear()

    def get(self, key: str, make: Callable[[], Live]) -> Live:
        with self._lock:
            if (second := int(self._clock())) != self._second:
                self._second = second
                self._slots.clear()
            slot = self._slots[key]
        with slot.making:
            slot.live = slot.live or make()
            return slot.live


@blueprint.record_once
def _install(setup: BlueprintSetupState) -> None:
    recent = setup.app.extensions["live"] = RecentParts()
    setup.app.extensions["site"].listeners.append(recent.forget)


def shared(make: Callable[[], Live]) -> Live:
    """For a part that is the same for every reader but the organiser, whose own is never kept."""
    recent: RecentParts = current_app.extensions["live"]
    return make() if actor().organiser else recent.get(request.path, make)


def macro(template: str, name: str) -> Callable[..., Markup]:
    found: Callable[..., Markup] = get_template_attribute(template, name)
    return found


def answer(live: Live) -> Response:
    if request.if_none_match.contains_weak(live.version):
        response = Response(status=304)
    elif request.accept_encodings["gzip"]:
        response = Response(live.packed, headers={"Content-Encoding": "gzip"})
    else:
        response = Response(live.html)
    response.set_etag(live.version, weak=True)
    response.headers["Pikk-State"] = live.state
    return response


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
