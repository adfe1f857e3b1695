"""Shell commands with which an author repeats a request that failed."""

import shlex
import sys
from pathlib import Path
from urllib.parse import urlsplit

from referee.hosting.sources import Source
from referee.table.address import Address

_PORT = 8080


def curl_command(source: Source, request: tuple[str, bytes] | None) -> str:
    """With no request, it is `GET /`."""
    address = Address(f"http://127.0.0.1:{_PORT}") if source.hosted else source.address
    endpoint, body = request or ("", b"")
    parts = urlsplit(address.url)
    url = f"{parts.scheme}://{parts.netloc}{address.head('GET', endpoint).split()[1].decode()}"
    posted = ["-H", "Content-Type: application/json", "-d", body.decode()] if request else []
    # Without -g, curl takes brackets in a URL for a range.
    return shlex.join(["curl", "-sSg", url, *posted])


def start_command(source: Source) -> str | None:
    """Starts a hosted bot where `curl_command` looks for it."""
    python, value = shlex.quote(sys.executable), shlex.quote(source.value)
    match source.kind:
        case "sample":
            return f"PORT={_PORT} {python} -m sample_bots {value}"
        case "python":
            path = Path(source.value)
            return f"(cd {shlex.quote(str(path.parent))} && PORT={_PORT} {python} {shlex.quote(f'./{path.name}')})"
        case "cmd":
            return f"PORT={_PORT} HOST=127.0.0.1 sh -c {value}"
        case "docker":
            return (
                f"docker run --rm --init -e PORT={_PORT} -e HOST=0.0.0.0 -p 127.0.0.1:{_PORT}:{_PORT} {value}"
            )
    return None
