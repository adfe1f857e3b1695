import gzip
import io
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from referee.hosting.uploads import registry as fetching
from referee.hosting.uploads.archive import ImageFacts, inspect_archive
from referee.hosting.uploads.registry import fetch, is_allowed, parse_reference
from tests.referee.hosting.uploads.packing import LAYER, Blobs, config, digest, encoded, refusal
from tests.running import free_port, need

DIGEST = digest(b"")


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("python", "docker.io/library/python:latest"),
        ("python:3.11", "docker.io/library/python:3.11"),
        ("index.docker.io/python", "docker.io/library/python:latest"),
        (" team/bot:V1\n", "docker.io/team/bot:V1"),
        ("GHCR.io/a/b/c", "ghcr.io/a/b/c:latest"),
        ("localhost/bot", "localhost/bot:latest"),
        ("[::1]:5000/bot", "[::1]:5000/bot:latest"),
        (f"ghcr.io/a:v1@{DIGEST}", f"ghcr.io/a@{DIGEST}"),
    ],
)
def test_a_reference_is_completed_as_docker_does(text, full):
    assert str(parse_reference(text)) == full


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Team/bot",
        "https://ghcr.io/a",
        "ghcr.io/a/../b",
        "ghcr.io@b.io/a",
        "a//b",
        "a:",
        "a:é",
        "a?b",
        "a@sha256:1",
        DIGEST,
        DIGEST[7:],
        "a" * 256,
    ],
)
def test_anything_else_is_not_a_reference(text):
    assert "not an image reference" in refusal(parse_reference, text)


@pytest.mark.parametrize(
    ("text", "entry", "allowed"),
    [
        ("ghcr.io/club/bot", "ghcr.io", True),
        ("ghcr.io/club/bot", "ghcr.io/club/", True),
        ("python", "index.docker.io/library", True),
        ("ghcr.io/clubs/bot", "ghcr.io/club", False),
        ("ghcr.io.example/club", "ghcr.io", False),
        ("ghcr.io:444/club", "ghcr.io", False),
        ("python", "", False),
    ],
)
def test_an_entry_allows_whole_segments_only(text, entry, allowed):
    assert is_allowed(parse_reference(text), [entry]) == allowed


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        site, credentials = self.server, self.headers["Authorization"]
        site.asked.append((self.path, credentials))
        name = self.path.rpartition("/")[2]
        if site.trickle:
            with suppress(OSError):
                self.wfile.write(site.trickle)
                while not site.stopped.wait(0.01):
                    self.wfile.write(b"x")
        elif name.startswith("token?"):
            self.send(200, encoded({"token": "granted"}))
        elif site.private and credentials != "Bearer granted":
            self.send(401, **{"WWW-Authenticate": f'Bearer realm="{site.realm}",service="mock"'})
        elif site.storage and "/blobs/" in self.path:
            self.send(307, Location=f"{site.storage}/{name}")
        else:
            data = site.blobs.get("blobs/" + site.tags.get(name, name).replace(":", "/"))
            self.send(404) if data is None else self.send(200, data)

    def do_CONNECT(self):
        """As a proxy that opens no connection: it is itself the registry at the tunnel's other end."""
        self.server.asked.append((f"CONNECT {self.path}", self.headers["Proxy-Authorization"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with suppress(OSError), self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Answer(tunnel, self.client_address, self.server)

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class MockRegistry(ThreadingHTTPServer):
    private = storage = trickle = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answer)
        self.host = f"127.0.0.1:{self.server_port}"
        self.realm = f"http://{self.host}/token"
        self.blobs, self.tags, self.asked, self.stopped = Blobs(), {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.005]).start()

    def tag(self, descriptor):
        self.tags["latest"] = descriptor["digest"]

    def fetch(self, version="", architecture="amd64"):
        out = io.BytesIO()
        fetch(parse_reference(f"{self.host}/team/bot{version}"), architecture, out)
        return out.getvalue()

    def __exit__(self, *error):
        self.stopped.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def registry():
    with MockRegistry() as site:
        site.tag(site.blobs.image(LAYER))
        yield site


def test_the_image_for_our_platform_is_chosen_from_a_list(registry, upload):
    def image(os, architecture):
        platform = {"os": os, "architecture": architecture}
        return registry.blobs.image(
            LAYER, LAYER, settings=config(LAYER, LAYER, **platform), store=gzip.compress, platform=platform
        )

    registry.tag(
        registry.blobs.index(image("windows", "arm64"), image("linux", "amd64"), image("linux", "arm64"))
    )
    assert inspect_archive(upload(registry.fetch("", "arm64"))) == ImageFacts(
        "linux", "arm64", 2 * len(LAYER)
    )
    assert "--platform linux/riscv64" in refusal(registry.fetch, "", "riscv64")


def test_an_anonymous_token_goes_to_the_registry_alone_and_no_login_goes_anywhere(
    registry, upload, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text("default login organiser password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with MockRegistry() as storage:
        registry.private, registry.storage, storage.blobs = True, f"http://{storage.host}", registry.blobs
        assert inspect_archive(upload(registry.fetch())).size == len(LAYER)
    assert registry.asked[1] == ("/token?service=mock&scope=repository%3Ateam%2Fbot%3Apull", None)
    assert {credentials for _, credentials in registry.asked} == {None, "Bearer granted"}
    assert [credentials for _, credentials in storage.asked] == [None, None]


def test_a_registry_elsewhere_cannot_send_us_to_this_machine(registry, monkeypatch):
    plain = fetching.Downloads

    def as_if_elsewhere(*arguments):
        downloads = plain(*arguments)
        downloads._local = False
        return downloads

    monkeypatch.setattr(fetching, "Downloads", as_if_elsewhere)
    with MockRegistry() as service:
        registry.storage = f"http://{service.host}"
        assert "on this machine" in refusal(registry.fetch)
    assert service.asked == []


@pytest.mark.parametrize(
    ("sent", "cause"), [(bytes(len(LAYER)), "checksum"), (LAYER + b"x", "more than")], ids=["other", "longer"]
)
def test_a_layer_must_be_what_the_manifest_says(registry, sent, cause):
    registry.blobs[f"blobs/sha256/{digest(LAYER)[7:]}"] = sent
    assert cause in refusal(registry.fetch)


def test_a_manifest_must_match_the_digest_that_was_asked_for(registry):
    assert registry.fetch(f"@{registry.tags['latest']}")
    registry.tags[DIGEST] = registry.tags["latest"]
    assert "checksum" in refusal(registry.fetch, f"@{DIGEST}")


def test_a_big_image_is_refused_before_any_of_it_is_downloaded(registry):
    big = {"digest": DIGEST, "size": 1_100_000_000}
    registry.tag(registry.blobs.add({"config": registry.blobs.add({}), "layers": [big, big]}))
    assert "over 2 GB" in refusal(registry.fetch)
    assert len(registry.asked) == 1


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nSlow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["headers", "body"]
)
def test_a_trickle_is_cut_off(registry, monkeypatch, start):
    monkeypatch.setattr(fetching, "MAX_SECONDS", 0.15)
    registry.trickle = start
    assert "took too long" in refusal(registry.fetch)


@pytest.fixture
def behind_proxy(registry, tmp_path, monkeypatch):
    """The registry has a name that only the proxy knows, and a certificate that only the bundle vouches for."""
    need(shutil.which("openssl"), "openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    command += " -addext subjectAltName=DNS:registry.invalid"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    registry.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    registry.tls.load_cert_chain(certificate, key)
    for name in ("https_proxy", "no_proxy", "NO_PROXY", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", f"http://school:secret@{registry.host}")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    registry.host = "registry.invalid"
    return registry


def test_the_proxy_and_the_certificates_of_the_environment_are_used(behind_proxy, upload, monkeypatch):
    assert inspect_archive(upload(behind_proxy.fetch())).size == len(LAYER)
    assert behind_proxy.asked[:2] == [
        ("CONNECT registry.invalid:443", "Basic c2Nob29sOnNlY3JldA=="),
        ("/v2/team/bot/manifests/latest", None),
    ]
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    assert "does not trust" in refusal(behind_proxy.fetch)
    monkeypatch.setenv("HTTPS_PROXY", f"http://school:secret@127.0.0.1:{free_port()}")
    said = refusal(behind_proxy.fetch)
    assert "HTTPS_PROXY" in said
    assert "secret" not in said


def test_a_trickle_through_a_proxy_is_cut_off(behind_proxy, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_SECONDS", 0.3)
    behind_proxy.trickle = b"HTTP/1.1 200 OK\r\n\r\n"
    assert "took too long" in refusal(behind_proxy.fetch)


def test_a_registry_on_this_machine_is_not_reached_through_the_proxy(registry, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    assert registry.fetch()


def test_other_trouble_gets_a_sentence(registry):
    assert "does not exist" in refusal(registry.fetch, ":missing")
    registry.storage = f"http://{registry.host}/blobs"
    assert "redirects" in refusal(registry.fetch)
    registry.tag(registry.blobs.add(b"<html>"))
    assert "not an image" in refusal(registry.fetch)
    registry.private, registry.realm = True, "nonsense"
    assert "not fetched" in refusal(registry.fetch)
    registry.host = f"127.0.0.1:{free_port()}"
    assert "could not be reached" in refusal(registry.fetch)
