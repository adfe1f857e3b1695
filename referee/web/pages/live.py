"""The parts of a page that site.js asks for again and again."""

import gzip
import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from flask import Response, current_app, request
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


class _Recent:
    """What was made within this second, so that a hall full of viewers costs little more than one."""

    def __init__(self) -> None:
        self._making = threading.Lock()
        self._second = 0
        self._made: dict[str, Live] = {}

    def forget(self) -> None:
        # A new dict, so that whatever is still being made from older facts lands in the old one.
        self._made = {}

    def get(self, key: str, make: Callable[[], Live]) -> Live:
        # The others wait for the first to make it, or they would all make it, and each slow the rest.
        with self._making:
            if (second := int(time.monotonic())) != self._second:
                self._second, self._made = second, {}
            made = self._made
            if key not in made:
                made[key] = make()
            return made[key]


@blueprint.record_once
def _install(setup: BlueprintSetupState) -> None:
    recent = setup.app.extensions["live"] = _Recent()
    setup.app.extensions["site"].listeners.append(recent.forget)


def shared(make: Callable[[], Live]) -> Live:
    """For a part that is the same for every reader but the organiser, whose own is never kept."""
    recent: _Recent = current_app.extensions["live"]
    return make() if actor().organiser else recent.get(request.path, make)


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
