"""Puts every request that changed the database into the audit log, whichever route took it."""

from contextlib import ExitStack

from flask import Flask, Response, g, request

from referee.service.people import audit
from referee.service.people.changes import watching
from referee.web.auth import actor, site


def install(app: Flask) -> None:
    """After `auth.install`, so that noting a team's first sign-in is no part of its request."""

    @app.before_request
    def watch() -> None:
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            g.watch = ExitStack()
            g.changes = g.watch.enter_context(watching())

    @app.after_request
    def record(response: Response) -> Response:
        if "changes" in g and g.changes.committed:
            changes = g.changes.in_words()
            try:
                if changes or response.status_code < 400:
                    audit.record(site(), actor(), _action(), changes)
            except Exception:  # the change is made, and the reply may hold a token that is shown only once
                app.logger.exception("A request to %s is missing from the audit log", request.endpoint)
        return response

    @app.teardown_request
    def stop_watching(_: BaseException | None) -> None:
        if "watch" in g:
            g.watch.close()


def _action() -> str:
    """As in "Pause league (league 3)". Of the address only its numbers are used, because text may be a token."""
    arguments = request.view_args or {}
    name = arguments.get("action") or (request.endpoint or "").rpartition(".")[2]
    action = name.replace("_", " ").replace("-", " ").capitalize()
    ids = [f"{key.removesuffix('_id')} {value}" for key, value in arguments.items() if isinstance(value, int)]
    return f"{action} ({', '.join(ids)})" if ids else action
