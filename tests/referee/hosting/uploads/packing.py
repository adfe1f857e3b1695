"""Makes archives and zips by hand, right and wrong."""

import hashlib
import io
import json
import tarfile
import warnings
import zipfile

import pytest

from referee.errors import BadInput

END = bytes(1024)


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def encoded(document):
    return document if isinstance(document, bytes) else json.dumps(document).encode()


def header(name, format=tarfile.PAX_FORMAT, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf(format)


def member(name, data=b"", **fields):
    return header(name, **{"size": len(data)} | fields) + data + bytes(-len(data) % 512)


def link(name, target, type=tarfile.SYMTYPE):
    return header(name, type=type, linkname=target)


def tar(files, *more):
    return b"".join([*(member(name, encoded(data)) for name, data in files.items()), *more, END])


def untar(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {info.name: archive.extractfile(info).read() for info in archive if info.isfile()}


LAYER = tar({"app/bot.py": b"print('hello')"})


def config(*layers, **more):
    rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
    return {"os": "linux", "architecture": "amd64", "rootfs": rootfs} | more


def classic(*layers, settings=None, store=bytes, **listed):
    stored = {f"{digest(layer)[7:]}/layer.tar": store(layer) for layer in layers}
    image = {"Config": "c.json", "Layers": [f"{digest(layer)[7:]}/layer.tar" for layer in layers]} | listed
    return {"manifest.json": [image], "c.json": settings or config(*layers)} | stored


class Blobs(dict):
    """The files of an OCI layout. Each method adds some, and gives a descriptor."""

    def add(self, document, **more):
        data = encoded(document)
        self[f"blobs/sha256/{digest(data)[7:]}"] = data
        return {"digest": digest(data), "size": len(data)} | more

    def image(self, *layers, settings=None, store=bytes, **more):
        stored = [self.add(store(layer)) for layer in layers]
        return self.add({"config": self.add(settings or config(*layers)), "layers": stored}, **more)

    def index(self, *manifests, **more):
        return self.add({"manifests": manifests}, **more)

    def layout(self, *manifests):
        return self | {"oci-layout": {"imageLayoutVersion": "1.0.0"}, "index.json": {"manifests": manifests}}


def zipped(*files, compression=zipfile.ZIP_DEFLATED):
    """Each file is a name, which is then its contents too, or a name or `ZipInfo` with contents."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive, warnings.catch_warnings(action="ignore"):
        for file in files:
            name, data = (file, file) if isinstance(file, str) else file
            archive.writestr(
                name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name), data, compression
            )
    return out.getvalue()


def refusal(function, *arguments):
    with pytest.raises(BadInput) as caught:
        function(*arguments)
    assert is_a_sentence(str(caught.value))
    return str(caught.value)


def is_a_sentence(text):
    return text.endswith(".") and ": " in text and "\n" not in text and len(text.encode()) < 2000
