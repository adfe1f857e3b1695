"""Who sent this request: a bearer token for the API, and a cookie for the pages."""

from contextlib import suppress

from flask import Flask, current_app, g, request, session
from flask.sessions import SecureCookieSessionInterface
from sqlalchemy.exc import DBAPIError

from referee.errors import NotSignedIn
from referee.service.people.access import VISITOR, Actor, identify
from referee.service.people.teams import note_sign_in
from referee.service.site import Site


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def actor() -> Actor:
    found: Actor = g.get("actor", VISITOR)
    return found


def for_api() -> bool:
    return request.path.startswith("/api/")


def sign_in(token: str) -> None:
    """The cookie holds the token itself, so resetting a token ends its sign-ins."""
    g.actor = identify(site(), token)
    _note_sign_in()
    session.clear()
    session.permanent = True
    session["token"] = token.strip()


def sign_out() -> None:
    session.clear()
    g.actor = VISITOR


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask, served: Site) -> None:
    app.extensions["site"] = served
    app.session_interface = _Cookies()
    app.jinja_env.globals.update(site=served, actor=actor)
    app.before_request(_identify)


def _identify() -> None:
    if (request.endpoint or "").endswith("static"):
        return
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        try:
            g.actor = identify(site(), bearer)
        except NotSignedIn as refusal:
            g.bad_token = refusal  # raised once the rate limit has counted it
    elif not for_api() and (token := session.get("token")):
        try:
            g.actor = identify(site(), token)
        except NotSignedIn:
            sign_out()
    _note_sign_in()


def _note_sign_in() -> None:
    if (team_id := actor().team_id) is not None:
        with suppress(DBAPIError):  # a team can still read while the disk is full
            note_sign_in(site(), team_id)
