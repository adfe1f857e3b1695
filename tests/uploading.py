"""A site that takes uploads and leaves no image behind, and the smallest images that it can be sent."""

import hashlib
import io
import json
import subprocess
import tarfile
from contextlib import closing

import pytest

from referee.service.site import Site
from tests.containers import docker
from tests.running import pikk
from tests.serving import Served


class UploadSite(Served):
    def __init__(self, data):
        with closing(Site(data)) as site:
            self.label = site.label
        super().__init__(data, "--workers", 1)
        self.architecture = self.get("/platform")["platform"].partition("/")[2]

    def upload(self, name, content, token):
        return self.call("POST", "/bots", token=token, params={"name": name}, data=content)

    def submit(self, source, token, *options, env=None):
        return pikk(
            "submit", source, *options, env={"PIKK_SERVER": self.url, "PIKK_TOKEN": token} | (env or {})
        )

    def images(self, content=None):
        """The ids of the images that it has loaded, of this upload or of all."""
        only = ["--filter", f"label=pikk.upload={sha256(content)}"] if content else []
        return docker("images", "-aq", "--filter", f"label=pikk.image-of={self.label}", *only).split()

    def holds(self, content):
        return (self.data / "uploads" / sha256(content)).exists()


@pytest.fixture(scope="module", name="site")
def upload_site(base_image, tmp_path_factory):
    served = UploadSite(tmp_path_factory.mktemp("site"))
    yield served
    served.stop()
    if images := served.images():
        subprocess.run(["docker", "rmi", *images], capture_output=True)
    assert "Traceback" not in served.errors(), served.errors()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tar_of(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return out.getvalue()


def image_parts(architecture, content):
    """The config and the layer of an image that loads, but whose one file is no program."""
    layer = tar_of({"data": content})
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{sha256(layer)}"]}
    config = {"os": "linux", "architecture": architecture, "config": {"Cmd": ["/bot"]}, "rootfs": rootfs}
    return json.dumps(config).encode(), layer


def tiny_image(architecture, content=b""):
    config, layer = image_parts(architecture, content)
    manifest = json.dumps([{"Config": "config.json", "Layers": ["layer.tar"]}]).encode()
    return tar_of({"manifest.json": manifest, "config.json": config, "layer.tar": layer})
