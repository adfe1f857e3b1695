"""The real server on loopback, in this process. These tests also guard what is assumed of waitress."""

import itertools
import socket
import threading
from contextlib import ExitStack, closing
from datetime import datetime

import pytest
import requests
from flask import Response
from waitress import wasyncore

from referee.errors import BadInput
from referee.service.bots import platform, uploads
from referee.service.people import teams
from referee.service.people.access import ORGANISER
from referee.service.site import Site
from referee.store.columns import now
from referee.web import connections
from referee.web.app import create_app
from referee.web.connections import BACKLOG_BYTES, MAX_CONNECTIONS, THREADS
from referee.web.proxies import believing, gateways, proxy_networks
from referee.web.server import listen, server_for
from tests.running import eventually


class Running:
    """A site with three more pages: one without end, a short one, and one that waits to be released."""

    def __init__(self, site):
        self.site, self.release, self.waiting, self.sockets = site, threading.Event(), [], ExitStack()
        self.app = create_app(site)
        self.app.config["WTF_CSRF_ENABLED"] = False
        self.app.add_url_rule("/endless", "endless", lambda: Response(itertools.repeat(bytes(60_000))))
        self.app.add_url_rule("/short", "short", lambda: bytes(60_000))
        self.app.add_url_rule("/wait", "wait", lambda: str(self.wait()))
        self.server = server_for(self.app, listen("127.0.0.1", 0))
        self.port = int(self.server.effective_port)
        self.thread = threading.Thread(target=self.server.run, daemon=True)
        self.thread.start()

    def wait(self):
        self.waiting.append(now())
        return self.release.wait(60)

    def connect(self, sent=b""):
        connection = self.sockets.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(60)
        connection.connect(("127.0.0.1", self.port))
        connection.sendall(sent)
        return connection

    def get(self, path, times=1):
        return self.connect(f"GET {path} HTTP/1.1\r\nHost: here\r\n\r\n".encode() * times)

    def answers(self):
        return requests.get(f"http://127.0.0.1:{self.port}/api/v1/health", timeout=30).ok

    def backlogs(self):
        return [channel.total_outbufs_len for channel in list(self.server.active_channels.values())]

    def stalled(self):
        return sum(backlog > BACKLOG_BYTES for backlog in self.backlogs())

    def close(self):
        self.release.set()
        self.sockets.close()
        eventually(lambda: not self.backlogs() and len(self.server.task_dispatcher.threads) == THREADS)
        self.server.trigger.pull_trigger(lambda: wasyncore.close_all(self.server._map))
        self.thread.join()
        self.server.task_dispatcher.shutdown()


@pytest.fixture
def running(tmp_path):
    with closing(Site(tmp_path)) as site, closing(Running(site)) as running:
        yield running


@pytest.mark.slow
@pytest.mark.parametrize(("path", "times"), [("/endless", 1), ("/short", 200)], ids=["download", "pipelined"])
def test_visitors_who_stop_reading_hold_up_nobody_and_take_little_memory(running, path, times):
    for _ in range(THREADS + 6):
        running.get(path, times)
    eventually(lambda: running.stalled() == THREADS + 6)
    assert running.answers()
    assert max(running.backlogs()) < 2 * BACKLOG_BYTES


@pytest.mark.slow
def test_only_so_many_stalled_downloads_are_kept(running, monkeypatch):
    monkeypatch.setattr(connections, "MAX_STALLED", 2)
    for _ in range(5):
        running.get("/endless")
    eventually(lambda: running.stalled() == 5)
    monkeypatch.setattr(connections, "STALLED_SECONDS", 0)
    eventually(lambda: running.answers() and running.stalled() == 2)


@pytest.mark.slow
def test_idle_connections_give_way_oldest_first(running):
    idle = [running.connect(b"GET / HT"[: number % 9]) for number in range(MAX_CONNECTIONS + 200)]
    assert running.answers()
    assert idle[0].recv(1) == b""
    idle[-1].sendall(b"GET /api/v1/health HTTP/1.1\r\n\r\n")
    assert idle[-1].recv(100).startswith(b"HTTP/1.1 200")


SELECT_OF_WINDOWS = """
import select, socket
socket.socket.shutdown = lambda *_: None  # there, a socket that we shut down does not become readable
vars(select).pop("poll", None)
def limited(*sockets, plain=select.select):
    if max(map(len, sockets[:3])) > 512:
        raise ValueError("too many file descriptors in select()")
    return plain(*sockets)
select.select = limited
"""


def test_a_crowd_does_not_stop_a_server_that_has_only_the_select_of_windows(serve, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SELECT_OF_WINDOWS)
    site = serve("--workers", 1, env={"PYTHONPATH": str(tmp_path)})
    with ExitStack() as crowd:
        for _ in range(600):
            crowd.enter_context(socket.create_connection(("127.0.0.1", site.port)))
        assert site.call("GET", "/health").ok


@pytest.mark.slow
@pytest.mark.parametrize("way", ["raw", "form", "registry"])
def test_a_version_has_the_time_of_its_last_byte_and_is_waited_for_from_then(running, monkeypatch, way):
    monkeypatch.setattr(platform, "architecture", lambda: "amd64")
    monkeypatch.setattr(uploads, "_fetch", lambda *given: given[-1].write_text("print(1)"))
    site = running.site
    headers = {"Authorization": f"Bearer {teams.create_team(site, ORGANISER, 'Team').token}"}
    path, body = {
        "raw": ("/api/v1/bots?name=ace", {"data": b"print(1)"}),
        "form": ("/team", {"data": {"name": "ace"}, "files": {"file": b"print(1)"}}),
        "registry": ("/api/v1/bots", {"json": {"name": "ace", "image": "class/ace"}}),
    }[way]
    for _ in range(THREADS):
        running.get("/wait")
    eventually(lambda: len(running.waiting) == THREADS)

    url, began = f"http://127.0.0.1:{running.port}", now()
    sending = threading.Thread(target=requests.post, args=[url + path], kwargs=body | {"headers": headers})
    sending.start()
    close = eventually(lambda: site.uploads.arrived_by(moment := now()) and moment)
    running.release.set()
    sending.join()
    assert not site.uploads.arrived_by(close)
    stored = requests.get(f"{url}/api/v1/bots/ace", timeout=60).json()
    assert began < datetime.fromisoformat(stored["submitted_at"]) <= close


@pytest.mark.slow
def test_slow_submissions_hold_up_nobody(running, monkeypatch):
    monkeypatch.setattr(uploads, "submit", lambda *given: running.wait())
    token = teams.create_team(running.site, ORGANISER, "Team").token
    head = f"POST /api/v1/bots?name=x HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: 1\r\n\r\n"
    for _ in range(THREADS + 1):
        running.connect(f"{head}x".encode())
    eventually(lambda: len(running.waiting) == THREADS + 1)
    assert running.answers()


@pytest.mark.parametrize(
    ("proxies", "caller", "believed"),
    [
        ([], "127.0.0.1", True),
        ([], "::1", True),
        ([], "192.0.2.7", False),
        (["192.0.2.0/24, 2001:db8::1"], "192.0.2.7", True),
        (["192.0.2.0/24", "2001:db8::1"], "2001:db8::1", True),
        (["192.0.2.0/24"], "127.0.0.1", False),
    ],
    ids=str,
)
def test_only_the_proxy_is_believed(proxies, caller, believed):
    forwarded = {"HTTP_X_FORWARDED_FOR": "203.0.113.1, 198.51.100.9", "HTTP_X_FORWARDED_PROTO": "https"}
    app = believing(
        lambda environ, _: (environ["REMOTE_ADDR"], environ["wsgi.url_scheme"]), proxy_networks(proxies)
    )
    seen = app({"REMOTE_ADDR": caller, "wsgi.url_scheme": "http", **forwarded}, None)
    assert seen == (("198.51.100.9", "https") if believed else (caller, "http"))


def test_a_proxy_must_be_an_address():
    with pytest.raises(BadInput, match="not 'nginx'"):
        proxy_networks(["nginx"])


def test_a_containers_gateway_is_read_from_its_routes():
    assert gateways("Iface Destination Gateway\neth0 00000000 010011AC\neth0 000011AC 00000000\n") == [
        "172.17.0.1"
    ]


def test_the_command_believes_the_proxy_that_it_is_given(serve, tmp_path):
    def secure(name, *options, env=None):
        site = serve("--workers", 1, *options, data=tmp_path / name, env=env)
        forwarded = {"X-Forwarded-Proto": "https"}
        reply = requests.get(site.sign_in_link, headers=forwarded, allow_redirects=False, timeout=60)
        return "Secure" in reply.headers["Set-Cookie"]

    assert secure("default", "--behind-proxy", env={"PIKK_PROXY": ""})
    assert not secure("elsewhere", "--behind-proxy", env={"PIKK_PROXY": "192.0.2.1 192.0.2.2"})
