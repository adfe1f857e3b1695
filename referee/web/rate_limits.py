"""Rate limits. A class behind one address shares it, so only those who are not signed in go by address."""

from flask import Flask, g, request
from flask_limiter import Limiter

from referee.web.auth import actor

WRITES = "300/minute"
EXPORTS = "60/minute"


def _kind() -> str | None:
    if "bad_token" in g or request.path.startswith("/sign-in/"):
        return "write"
    if actor().organiser:
        return None
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        return "write"
    return "export" if request.path.endswith((".jsonl", "/archive.zip")) else None


def install(app: Flask) -> None:
    # Flask keeps no hold on an extension, and the limiter's hooks keep only a weak one.
    app.extensions["limits"] = Limiter(
        lambda: f"{_kind()} {actor().team_id or request.remote_addr}",
        app=app,
        application_limits=[lambda: EXPORTS if _kind() == "export" else WRITES],
        application_limits_exempt_when=lambda: _kind() is None,
        storage_uri="memory://",
        headers_enabled=True,
    )

    @app.before_request
    def refuse_bad_token() -> None:
        if "bad_token" in g and request.path != "/metrics":  # which has a token of its own
            raise g.bad_token
