import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from referee.errors import DamagedUpload, RefereeFailure
from referee.execution.cluster.fetching import Fetcher

UPLOAD = b"a bot"
NAME = hashlib.sha256(UPLOAD).hexdigest()


class Uploads(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls += 1
        refused = self.server.is_site and self.headers["Pikk-Worker-Token"] != "token"
        status, body = (401, b"") if refused else self.server.reply
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def site():
    with HTTPServer(("127.0.0.1", 0), Uploads) as server:
        server.reply, server.is_site, server.calls, server.withheld = (200, UPLOAD), True, 0, 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(site, tmp_path):
    fetcher = Fetcher(tmp_path, None)
    fetcher.point_at(f"http://127.0.0.1:{site.server_port}", "token")
    return fetcher


def test_an_upload_is_fetched_once_and_again_if_the_copy_is_damaged(site, fetch):
    assert ([fetch(NAME).read_bytes() for _ in range(2)], site.calls) == ([UPLOAD] * 2, 1)
    fetch(NAME).write_bytes(UPLOAD[:2])
    assert (fetch(NAME).read_bytes(), site.calls) == (UPLOAD, 2)


@pytest.mark.parametrize(("reply", "damage"), [((404, b""), "missing"), ((200, UPLOAD[:2]), "damaged")])
def test_a_file_that_the_site_has_lost_is_a_damaged_upload(site, fetch, tmp_path, reply, damage):
    site.reply = reply
    with pytest.raises(DamagedUpload, match=f"is {damage}"):
        fetch(NAME)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "trouble",
    [
        {"is_site": False, "reply": (404, b"")},
        {"is_site": False, "reply": (200, b"Welcome")},
        {"reply": (502, b"")},
        {"reply": (200, UPLOAD[:2]), "withheld": 3},
    ],
    ids=["another server's 404", "another server's page", "a proxy's error", "cut off"],
)
def test_a_wrong_address_or_a_broken_network_is_not_a_damaged_upload(site, fetch, trouble):
    vars(site).update(trouble)
    with pytest.raises(RefereeFailure, match="PIKK_SERVER") as failure:
        fetch(NAME)
    assert failure.type is RefereeFailure
