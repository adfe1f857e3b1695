"""`pikk submit` against a scripted site. tests/referee/service/test_uploads.py has it against a real one."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from referee.cli.client import Client
from referee.cli.packing import pack, submitted_source
from referee.hosting.arguments import default_name
from tests.containers import docker
from tests.running import free_port, pikk, refusal
from tests.uploading import tiny_image

pytestmark = pytest.mark.slow

PLATFORM = 200, {"platform": "linux/amd64", "reason": None, "max_bytes": 1000}
UNKNOWN = 404, {"error": "There is no such bot."}


def bot(status):
    return 200, {"name": "bot", "version": 7, "status": status, "mine": True, "reason": None}


@pytest.fixture
def submit(tmp_path):
    """Submits a file to a site that gives these replies in turn. Gives the result, and what the site was sent."""

    def run(*replies, content="print(1)"):
        script, heard = list(replies), []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                heard.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
                status, body = script.pop(0)
                self.send_response(status)
                self.send_header("Retry-After", "1")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            do_POST = do_GET

        (tmp_path / "mine.py").write_text(content)
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            done = pikk(
                "submit", tmp_path / "mine.py", "--server", f"127.0.0.1:{server.server_port}/", "--token", "t"
            )
            server.shutdown()
        return done, heard

    return run


def test_it_sends_again_after_a_429_and_waits_for_its_own_version_through_an_outage(submit):
    done, heard = submit(PLATFORM, UNKNOWN, (429, {}), bot("checking"), (502, "away"), bot("ready"))
    assert done.returncode == 0, done.stderr
    assert (
        heard[2:] == [("/api/v1/bots?name=mine", b"print(1)")] * 2 + [("/api/v1/bots/bot?version=7", b"")] * 2
    )


def test_a_file_over_the_sites_limit_is_not_sent(submit):
    done, heard = submit(PLATFORM, UNKNOWN, content="#" * 1001)
    assert "limit" in refusal(done)
    assert len(heard) == 2


def test_a_server_that_is_no_pikk_site_gets_one_sentence(submit):
    assert "check --server" in refusal(submit((200, "<html>"))[0])


@pytest.mark.parametrize(
    ("source", "token", "words"),
    [
        ("random", "t", "does not answer"),
        ("random", "♠", "not a token"),
        ("absent", "t", "no file or folder"),
        (".", "t", "neither a Dockerfile nor a bot.py"),
        ("docker:", "t", "Give an image"),
    ],
)
def test_a_mistake_gets_one_sentence(tmp_path, source, token, words):
    server = f"http://127.0.0.1:{free_port()}"
    assert words in refusal(pikk("submit", source, "--server", server, "--token", token, cwd=tmp_path))


@pytest.mark.parametrize(
    "source", ["ace.tar.gz", "ace.zip", "ace.py", "ace/bot.py", "docker:host:5000/x/ace:v1"]
)
def test_the_name_comes_from_the_source(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if not source.startswith("docker:"):
        (tmp_path / source).parent.mkdir(exist_ok=True)
        (tmp_path / source).touch()
    assert default_name(submitted_source(source), exact=False) == "ace"


def test_an_image_is_gzipped_unless_the_site_is_on_loopback(base_image, tmp_path):
    servers = "localhost:8000", "http://[::1]", "https://pikk.example"
    assert [Client(server, "t").on_loopback for server in servers] == [True, True, False]
    (tmp_path / "tiny").write_bytes(tiny_image("amd64", bytes(tmp_path)))
    image = docker("load", "-q", "-i", tmp_path / "tiny").split()[-1]
    try:
        packed = pack(f"docker:{image}", "linux/amd64", tmp_path, compress=True)
    finally:
        docker("rmi", image)
    assert bytes(tmp_path) in gzip.decompress(packed.read_bytes())
