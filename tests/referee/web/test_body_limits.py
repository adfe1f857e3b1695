"""What the server does with a large body before the app sees it."""

import socket
from contextlib import suppress
from http.client import HTTPResponse
from pathlib import Path

import pytest
import requests

from referee.web.body_limits import MAX_BODY, MAX_UPLOAD_BODY
from tests.referee.web.api_site import refused, send, shared_site  # noqa: F401
from tests.running import eventually
from tests.serving import ORGANISER


def announce(site, path, size, token, more=""):
    """Sends the headers alone."""
    connection = socket.create_connection(("127.0.0.1", site.port), timeout=60)
    more += f"Authorization: Bearer {token}\r\n" if token else ""
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: here\r\nContent-Length: {size}\r\n{more}\r\n".encode())
    return connection


def answer(connection):
    with connection, HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, reply.read().decode()


def spooled(site):
    """Whether the server holds a file in its data folder's incoming/. Such a file has no name to list."""
    links = Path(f"/proc/{site.process.pid}/fd").iterdir()
    with suppress(FileNotFoundError):
        return any(link.readlink().is_relative_to(site.data / "incoming") for link in links)


@pytest.mark.parametrize(
    ("path", "size", "token", "status", "words"),
    [
        ("/api/v1/bots?name=x", MAX_BODY + 1, None, 401, '{"error":"Sign in'),
        ("/api/v1/bots?name=x", MAX_BODY + 1, "made-up", 401, "not known here"),
        ("/team", MAX_BODY + 1, None, 401, "<h1>Sign in</h1>"),
        ("/api/v1/teams", MAX_BODY + 1, ORGANISER, 413, "limit is 2 MB"),
        ("/sign-in", MAX_BODY + 1, None, 413, "limit is 2 MB.</p>"),
        ("/api/v1/bots?name=x", MAX_UPLOAD_BODY + 1, ORGANISER, 413, "limit is 2,000 MB"),
    ],
)
def test_a_large_body_is_refused_on_its_headers_alone(site, path, size, token, status, words):
    for more in ("", "Expect: 100-continue\r\n"):
        got, body = answer(announce(site, path, size, token, more))
        assert got == status
        assert words in body


def test_a_client_that_sends_everything_before_it_reads_still_gets_the_sentence(site):
    refused(send(site, "POST", "/bots?name=x", bytes(30_000_000), None), 401)
    refused(send(site, "POST", "/bots?name=x", iter([bytes(1_000_000)] * 30), None), 401)


def test_a_cookie_admits_no_large_body_to_the_api(site):
    browser = requests.Session()
    browser.get(site.sign_in_link, timeout=60)
    cookie = "".join(f"Cookie: {name}={value}\r\n" for name, value in browser.cookies.items())
    assert answer(announce(site, "/api/v1/bots?name=x", MAX_BODY + 1, None, cookie))[0] == 401


def test_a_teams_new_upload_replaces_one_that_has_gone_silent(site):
    token = site.team("Eager")
    first = announce(site, "/api/v1/bots?name=x", 10 * MAX_BODY, token)
    first.sendall(bytes(MAX_BODY))
    eventually(lambda: spooled(site))
    with announce(site, "/api/v1/bots?name=x", 10 * MAX_BODY, token, "Expect: 100-continue\r\n") as again:
        assert again.recv(100).startswith(b"HTTP/1.1 100")
        status, body = answer(first)
        assert (status, "replaced this one" in body) == (409, True)
        eventually(lambda: spooled(site) is False)
        again.sendall(bytes(MAX_BODY))
        eventually(lambda: spooled(site))
    eventually(lambda: spooled(site) is False)


@pytest.mark.parametrize("content", [b"print(1)", bytes(MAX_BODY + 1)], ids=["small", "large"])
def test_a_file_with_no_name_is_told_how_to_give_one(site, content):
    assert "?name=" in refused(send(site, "POST", "/bots", content), 400)
