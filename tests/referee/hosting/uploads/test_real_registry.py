"""Docker's own registry on loopback, with and without a login, and the archives that skopeo writes."""

import json
import shutil
import subprocess
from contextlib import closing, contextmanager, suppress
from secrets import token_hex

import pytest
import requests

from referee.errors import RefereeFailure
from referee.hosting.containers.engine import connect
from referee.hosting.containers.runtime import present
from referee.hosting.uploads.archive import _own_architecture, inspect_archive
from referee.hosting.uploads.registry import fetch, parse_reference
from tests.containers import docker, inspect
from tests.referee.hosting.uploads.packing import digest, refusal
from tests.referee.hosting.uploads.test_archive import rewritten
from tests.running import eventually, free_port, need
from tests.uploading import tiny_image

pytestmark = pytest.mark.slow

OURS = _own_architecture()
OTHER = "s390x"
HTPASSWD = (
    "teacher:$2b$04$0OPdEqVsk6nrm0hhqmF25.7.dksdxOZXoVRVEVkzWGR43uBKxXxhu\n"  # the password is "secret"
)
OCI = "application/vnd.oci.image"


def skopeo_copy(source, target, *options):
    plain = ["--src-tls-verify=false", "--dest-tls-verify=false"]
    command = ["skopeo", "--insecure-policy", "copy", *plain, *options, source, target]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@contextmanager
def running_registry(folder, **more):
    need(shutil.which("docker-registry") and shutil.which("skopeo"), "docker-registry and skopeo")
    host = f"127.0.0.1:{free_port()}"
    storage = {"filesystem": {"rootdirectory": str(folder / "store")}}
    settings = {"version": 0.1, "storage": storage, "http": {"addr": host}} | more
    (folder / "config.yml").write_text(json.dumps(settings))

    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://{host}/", timeout=30).ok

    command = ["docker-registry", "serve", folder / "config.yml"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(answers)
            yield host
        finally:
            process.kill()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """One archive for each architecture, of an image that no engine has yet."""
    folder = tmp_path_factory.mktemp("saved")
    for architecture in (OTHER, OURS):
        (folder / architecture).write_bytes(tiny_image(architecture, token_hex().encode()))
    return folder


@pytest.fixture(scope="module")
def public(saved, tmp_path_factory):
    """A repository with a tag for each architecture, `docker` in Docker's format, and `both`."""
    with running_registry(tmp_path_factory.mktemp("public")) as host:
        name, url, choices = f"{host}/class/bot", f"http://{host}/v2/class/bot/manifests", []
        skopeo_copy(f"docker-archive:{saved / OURS}", f"docker://{name}:docker", "--format=v2s2")
        for architecture in (OTHER, OURS):
            skopeo_copy(
                f"docker-archive:{saved / architecture}", f"docker://{name}:{architecture}", "--format=oci"
            )
            kind = f"{OCI}.manifest.v1+json"
            data = requests.get(f"{url}/{architecture}", headers={"Accept": kind}, timeout=30).content
            platform = {"os": "linux", "architecture": architecture}
            choices.append(
                {"mediaType": kind, "digest": digest(data), "size": len(data), "platform": platform}
            )
        kind = f"{OCI}.index.v1+json"
        index = {"schemaVersion": 2, "mediaType": kind, "manifests": choices}
        requests.put(f"{url}/both", json=index, headers={"Content-Type": kind}, timeout=30).raise_for_status()
        yield name


@pytest.fixture(scope="module")
def private(saved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / "htpasswd").write_text(HTPASSWD)
    with running_registry(
        folder, auth={"htpasswd": {"realm": "class", "path": str(folder / "htpasswd")}}
    ) as host:
        name = f"{host}/class/bot:v1"
        skopeo_copy(f"docker-archive:{saved / OURS}", f"docker://{name}", "--dest-creds=teacher:secret")
        yield name


@pytest.fixture
def docker_config(base_image, tmp_path, monkeypatch):
    """Of the test's own. It has no contexts, so the engine is named outright."""
    monkeypatch.setenv("DOCKER_HOST", docker("context", "inspect", "-f", "{{.Endpoints.docker.Host}}"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    # With no login in it, `docker login` would choose the machine's keychain.
    (tmp_path / "config.json").write_text('{"auths": {"unused.invalid": {}}}')
    return tmp_path / "config.json"


def fetched(name, path):
    with path.open("wb") as out:
        fetch(parse_reference(name), OURS, out)
    return path


def pulled_layers(name):
    with closing(connect()) as api:
        image = present(api, name, "The base image")
    try:
        return inspect(image)["RootFS"]["Layers"]
    finally:
        docker("rmi", name)


@pytest.mark.parametrize("tag", ["docker", OURS, "both"])
def test_what_is_fetched_is_what_was_pushed(public, saved, tmp_path, tag):
    assert rewritten(fetched(f"{public}:{tag}", tmp_path / "image")) == rewritten(saved / OURS)


@pytest.mark.parametrize(
    ("form", "options"), [("docker-archive", []), ("oci-archive", []), ("oci-archive", ["--all"])]
)
def test_an_archive_by_skopeo_gives_the_same_image(public, saved, tmp_path, form, options):
    skopeo_copy(f"docker://{public}:both", f"{form}:{tmp_path / 'image'}", *options)
    assert rewritten(tmp_path / "image") == rewritten(saved / OURS)


def test_a_missing_tag_and_layers_in_zstd_are_explained(public, saved, tmp_path):
    assert "does not exist" in refusal(fetched, f"{public}:missing", tmp_path / "image")
    skopeo_copy(
        f"docker-archive:{saved / OURS}", f"oci-archive:{tmp_path / 'z'}", "--dest-compress-format=zstd"
    )
    assert "compressed with zstd" in refusal(inspect_archive, tmp_path / "z")


def test_the_organisers_login_pulls_a_base_image_but_never_a_teams_image(private, docker_config, tmp_path):
    with pytest.raises(RefereeFailure, match="no basic auth credentials"):
        pulled_layers(private)
    docker("login", "-u", "teacher", "-p", "secret", private.partition("/")[0])
    assert len(pulled_layers(private)) == 1
    assert "is private" in refusal(fetched, private, tmp_path / "image")


def test_a_credential_helper_that_is_not_installed_stops_only_a_pull_that_needs_it(
    public, private, docker_config
):
    docker_config.write_text('{"credsStore": "not-installed"}')
    assert len(pulled_layers(f"{public}:docker")) == 1
    with pytest.raises(RefereeFailure, match=r"no basic auth credentials.*docker-credential-not-installed"):
        pulled_layers(private)
