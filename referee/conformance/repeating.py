"""Shell commands with which an author repeats a request that failed."""

import shlex
from urllib.parse import urlsplit

from referee.hosting.process import command_of
from referee.hosting.sources import Source
from referee.table.address import Address

_PORT = 8080


def curl_command(source: Source, request: tuple[str, bytes] | None, with_secrets: bool = True) -> str:
    """With no request, it is `GET /`."""
    address = (
        Address(f"http://127.0.0.1:{_PORT}")
        if source.hosted
        else Address(source.value if with_secrets else source.shown)
    )
    endpoint, body = request or ("", b"")
    parts = urlsplit(address.url)
    url = f"{parts.scheme}://{parts.netloc}{address.head('GET', endpoint).split()[1].decode()}"
    posted = ["-H", "Content-Type: application/json", "-d", body.decode()] if request else []
    # Without -g, curl takes brackets in a URL for a range.
    return shlex.join(["curl", "-sSg", url, *posted])


def start_command(source: Source) -> str | None:
    """Starts a hosted bot where `curl_command` looks for it."""
    if source.kind == "docker":
        ports = f"-e PORT={_PORT} -e HOST=0.0.0.0 -p 127.0.0.1:{_PORT}:{_PORT}"
        return f"docker run --rm --init {ports} {shlex.quote(source.value)}"
    if source.contained or not source.hosted:
        return None
    command = command_of(source)
    words = shlex.join(["sh", "-c", command] if isinstance(command, str) else command)
    if source.kind == "program" and source.environment:
        words = f'PATH={shlex.quote(source.environment)}/bin:"$PATH" {words}'
    start = f"PORT={_PORT} HOST=127.0.0.1 {words}"
    return start if source.kind == "sample" else f"(cd {shlex.quote(str(source.working_folder))} && {start})"
