"""The app's side of the limits on a body: who may send a large one, and the words for one that was not taken."""

import errno
import os
from datetime import datetime
from typing import IO, Any

from flask import Flask, Request, request
from werkzeug.exceptions import RequestEntityTooLarge

from referee.errors import Conflict, NotSignedIn
from referee.service.people.access import VISITOR, Actor, identify, need_sign_in
from referee.web.auth import actor, site
from referee.web.body_limits import ARRIVED, MAX_UPLOAD_BODY, UNREAD, is_upload, spool


class _Request(Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        stream: IO[bytes] = spool(site().uploads.incoming)
        return stream


def install(app: Flask) -> None:
    app.request_class = _Request
    app.before_request(_admit)


def sender(app: Flask, path: str, headers: dict[str, str]) -> Actor:
    """Who is asking, from the headers alone."""
    scheme, _, token = headers.get("AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer":
        cookies = Request({"HTTP_COOKIE": "" if path.startswith("/api/") else headers.get("COOKIE", "")})
        session = app.session_interface.open_session(app, cookies)
        token = session.get("token", "") if session else ""
    try:
        return identify(app.extensions["site"], token) if token else VISITOR
    except NotSignedIn:
        return VISITOR


def arrived() -> datetime | None:
    """When the last byte of this submission came in, if the server noted it."""
    moment = request.environ.get(f"HTTP_{ARRIVED}")
    return datetime.fromisoformat(moment) if moment else None


def _admit() -> None:
    objection = request.environ.get(f"HTTP_{UNREAD}")
    if is_upload(request.method, request.path):
        if objection:
            need_sign_in(actor())
        if actor().signed_in:
            request.max_content_length = MAX_UPLOAD_BODY
    if objection == "replaced":
        raise Conflict("Your team began another upload, which replaced this one. A team sends one at a time.")
    if objection == "disk":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if objection:
        raise RequestEntityTooLarge
