"""Names in a path. `%2F` is always part of a name, so `/bots/a%2Flog` is a bot and `/bots/a/log` is a log.

A WSGI server decodes the path before routing, which loses that difference. This puts it back.
"""

from collections.abc import Iterable
from urllib.parse import unquote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.routing import PathConverter


class NameConverter(PathConverter):
    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return super().to_url(value).replace("/", "%2F")


def keeping_slashes(app: WSGIApplication, prefix: str) -> WSGIApplication:
    def call(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        decoded = environ.get("PATH_INFO", "")
        if decoded.startswith(prefix):
            sent = environ.get("REQUEST_URI", "").partition("?")[0]
            parts = [unquote(part, "latin-1") for part in sent.split("/")]
            if "/".join(parts) != decoded or not sent.startswith(prefix):
                parts = decoded.split("/")
            environ["PATH_INFO"] = "/".join(part.replace("%", "%25").replace("/", "%2F") for part in parts)
        return app(environ, start_response)

    return call
