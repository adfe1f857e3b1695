"""What the real engine makes of an archive once it is rewritten."""

import gzip
import json
import subprocess
import uuid

import pytest

from referee.hosting.uploads.archive import inspect_archive, rewrite_archive
from tests.containers import docker, inspect
from tests.referee.hosting.uploads.packing import LAYER, Blobs, classic, config, refusal, tar, untar

pytestmark = pytest.mark.usefixtures("base_image")


@pytest.fixture
def made():
    """Ids of images to remove afterwards."""
    images = []
    yield images
    subprocess.run(["docker", "rmi", "-f", *images], capture_output=True)


@pytest.fixture
def victim(upload, made):
    """The tag of an image that the host already has."""
    tag = f"pikk-test-victim:{uuid.uuid4().hex}"
    made.append(docker("import", "-c", 'CMD ["/secret"]', upload(tar({"secret": tag.encode()})), tag))
    return tag


@pytest.fixture
def load(tmp_path, made):
    def rewrite_and_load(path):
        with (tmp_path / "rewritten").open("wb") as out:
            rewrite_archive(path, out, {"pikk.test": uuid.uuid4().hex})
        made.append(docker("load", "-q", "-i", out.name).removeprefix("Loaded image ID: "))
        return inspect(made[-1])

    return rewrite_and_load


def test_a_saved_image_loads_as_a_nameless_copy(tmp_path, victim, load):
    before = inspect(victim)
    docker("save", "-o", tmp_path / "saved", victim)
    assert inspect_archive(tmp_path / "saved").architecture == before["Architecture"]
    image = load(tmp_path / "saved")
    assert (image["RootFS"], image["Config"]["Cmd"]) == (before["RootFS"], ["/secret"])
    assert (image["RepoTags"], list(image["Config"]["Labels"])) == ([], ["pikk.test"])
    assert inspect(victim)["Id"] == before["Id"] != image["Id"]


def test_a_tag_in_the_manifest_is_left_alone_though_docker_would_move_it(upload, victim, load, made):
    before = inspect(victim)["Id"]
    path = upload(tar(classic(LAYER, settings=config(LAYER, author=victim), RepoTags=[victim])))
    assert load(path)["RepoTags"] == []
    assert inspect(victim)["Id"] == before
    docker("load", "-i", path)
    made.append(inspect(victim)["Id"])
    assert made[-1] != before


def test_a_tag_in_oci_annotations_is_left_alone(upload, victim, load):
    before, blobs = inspect(victim)["Id"], Blobs()
    names = {
        "io.containerd.image.name": f"docker.io/library/{victim}",
        "org.opencontainers.image.ref.name": victim,
    }
    image = blobs.image(LAYER, LAYER, store=gzip.compress, annotations=names)
    assert load(upload(tar(blobs.layout(image))))["RepoTags"] == []
    assert inspect(victim)["Id"] == before


def test_a_config_cannot_claim_the_layers_of_an_image_on_the_host(tmp_path, upload, victim):
    docker("save", "-o", tmp_path / "saved", victim)
    files = untar((tmp_path / "saved").read_bytes())
    [layer] = json.loads(files["manifest.json"])[0]["Layers"]
    assert inspect_archive(upload(tar(files))).size
    assert "checksum" in refusal(inspect_archive, upload(tar(files | {layer: LAYER})))


def test_an_exported_container_is_explained(tmp_path, victim):
    container = docker("create", victim)
    try:
        docker("export", "-o", tmp_path / "exported", container)
    finally:
        docker("rm", container)
    assert "`docker export`" in refusal(inspect_archive, tmp_path / "exported")
