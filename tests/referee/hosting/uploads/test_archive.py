import errno
import gzip
import io
import json
import tarfile
import tracemalloc

import pytest

from referee.hosting.uploads import archive
from referee.hosting.uploads.archive import ImageFacts, inspect_archive, rewrite_archive
from tests.referee.hosting.uploads.packing import (
    END,
    LAYER,
    Blobs,
    classic,
    config,
    digest,
    header,
    link,
    member,
    refusal,
    tar,
    untar,
)

OTHER = tar({"other": b"other"})
ZEROS = tar({"zeros": bytes(400_000)})
ZSTD = b"\x28\xb5\x2f\xfd" + bytes(600)


@pytest.fixture(autouse=True)
def _on_amd64(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")


def rewritten(path, labels=None):
    out = io.BytesIO()
    rewrite_archive(path, out, labels or {})
    return out.getvalue()


def oci(*layers, **options):
    blobs = Blobs()
    return tar(blobs.layout(blobs.image(*layers, **options)))


def nested_with_an_attestation_and_an_absent_platform():
    blobs = Blobs()
    attestation = blobs.image(b"{}", annotations={"vnd.docker.reference.type": "attestation-manifest"})
    inner = blobs.index(blobs.image(LAYER, LAYER), attestation, {"digest": digest(b"absent")})
    return tar(blobs.layout(inner, inner))


def linked(*links):
    files = classic(LAYER, LAYER, Layers=["a/layer.tar", "b/layer.tar"])
    return tar(files | {"a/layer.tar": LAYER}, *links)


def in_two_streams(data):
    return gzip.compress(data[:700]) + gzip.compress(data[700:]) + bytes(10)


def two_images():
    blobs = Blobs()
    return tar(blobs.layout(blobs.image(LAYER), blobs.image(OTHER)))


def endless_index():
    index = {"manifests": [{"digest": digest(b"")}] * 2}
    return tar({"index.json": index, f"blobs/sha256/{digest(b'')[7:]}": index})


FORMS = {
    "classic": tar(classic(LAYER, LAYER)),
    "gzipped": gzip.compress(tar(classic(LAYER, LAYER))),
    "gzipped in two streams": in_two_streams(tar(classic(LAYER, LAYER))),
    "packed again from a folder": tar({f"./{name}": data for name, data in classic(LAYER, LAYER).items()}),
    "symlinked layer": linked(link("b/layer.tar", "../a/layer.tar")),
    "hard-linked layer": linked(link("b/layer.tar", "a/layer.tar", tarfile.LNKTYPE)),
    "oci": oci(LAYER, LAYER),
    "oci with gzipped layers, gzipped": gzip.compress(oci(LAYER, LAYER, store=gzip.compress)),
    "nested": nested_with_an_attestation_and_an_absent_platform(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_image_gives_the_same_plain_archive(upload, form):
    path = upload(FORMS[form])
    assert inspect_archive(path) == ImageFacts("linux", "amd64", 2 * len(LAYER))
    files = untar(rewritten(path))
    assert json.loads(files.pop("manifest.json")) == [
        {"Config": "config.json", "Layers": ["0/layer.tar", "1/layer.tar"]}
    ]
    assert json.loads(files.pop("config.json")) == config(LAYER, LAYER, config={"Labels": {}})
    assert files == {"0/layer.tar": LAYER, "1/layer.tar": LAYER}
    assert list(path.parent.iterdir()) == [path]


def for_platforms(*platforms, named=None, saved=None):
    """As the containerd store saves it. Each image's one layer holds the name of its platform."""
    blobs, images, listing = Blobs(), [], []
    for name in platforms:
        layer, settings = tar({name: b""}), dict(zip(("architecture", "variant"), name.split("-")))
        images.append(blobs.image(layer, settings=config(layer, **settings)))
        paths = [
            f"blobs/sha256/{blobs.add(part)['digest'][7:]}" for part in (config(layer, **settings), layer)
        ]
        if name == named:
            listing = [{"Config": paths[0], "Layers": paths[1:]}]
        if saved and name not in saved:
            del blobs[paths[1]]
    return tar(blobs.layout(blobs.index(*images)) | ({"manifest.json": listing} if named else {}))


@pytest.mark.parametrize(
    ("machine", "data", "chosen"),
    [
        ("x86_64", for_platforms("arm64", "amd64", named="arm64"), "amd64"),
        ("aarch64", for_platforms("amd64", "arm64-v8", named="amd64"), "arm64-v8"),
        ("x86_64", for_platforms("arm64", "amd64-v3", "amd64"), "amd64"),
        ("x86_64", for_platforms("amd64", "amd64-v3", named="amd64-v3"), "amd64-v3"),
        ("x86_64", for_platforms("amd64", "arm64", named="arm64", saved=["arm64"]), "arm64"),
        ("x86_64", for_platforms("arm64", "riscv64"), "arm64"),
    ],
    ids=["saved on arm64", "saved on amd64", "no manifest.json", "named", "ours not pulled", "none is ours"],
)
def test_of_several_platforms_that_of_this_machine_is_taken(upload, monkeypatch, machine, data, chosen):
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert inspect_archive(upload(data)).architecture == chosen.partition("-")[0]
    assert list(untar(untar(rewritten(upload(data)))["0/layer.tar"])) == [chosen]


def test_no_name_survives_anywhere(upload):
    settings = config(
        LAYER, parent="victim", RootFS="victim", config={"Image": "victim", "labels": {"pikk.x": "victim"}}
    )
    files = classic(
        LAYER, settings=settings, RepoTags=["victim:1"], Parent="victim", LayerSources={"victim": {}}
    )
    assert b"victim" not in rewritten(
        upload(tar(files | {"repositories": {"victim": {}}, "index.json": "victim"}))
    )


def test_our_labels_replace_reserved_ones_and_the_way_to_run_is_kept(upload):
    run = {
        "User": "7",
        "Env": ["A=1"],
        "Entrypoint": ["a"],
        "Cmd": ["b"],
        "WorkingDir": "/w",
        "Volumes": {"/v": {}},
        "ExposedPorts": {"80/tcp": {}},
    }
    labels = {
        "author": "Ann",
        "pikk.site": "theirs",
        "pikk.upload": "theirs",
        "com.docker.compose.project": "x",
    }
    path = upload(tar(classic(LAYER, settings=config(LAYER, config=run | {"Labels": labels}))))
    written = json.loads(untar(rewritten(path, {"pikk.upload": "ours"}))["config.json"])
    assert written["config"] == run | {"Labels": {"author": "Ann", "pikk.upload": "ours"}}


SPARSE = member("hole", pax_headers={"GNU.sparse.size": str(10**12), "GNU.sparse.map": "0,0"})
REFUSED = {
    "forged diff_id": (tar(classic(LAYER, settings=config(OTHER))), "checksum"),
    "a diff_id with no layer": (tar(classic(LAYER, settings=config(LAYER, OTHER))), "different layers"),
    "two classic images": (
        tar(classic(LAYER) | {"manifest.json": [{"Config": "c.json"}, {"Config": "d"}], "d": config(OTHER)}),
        "several images",
    ),
    "two oci images": (two_images(), "several images"),
    "an index of itself": (endless_index(), "several images"),
    "no layers": (tar(classic()), "no files"),
    "too many layers": (tar(classic(*[LAYER] * 121)), "120 layers"),
    "source in a tar": (gzip.compress(tar({"bot.py": b""})), "as a zip"),
    "zstd": (ZSTD, "zstd"),
    "zstd layer": (oci(ZSTD), "zstd"),
    "layer that is both tar and bzip2": (oci(tar({"BZh91AY": b""})), "bzip2"),
    "layer gzipped twice": (oci(gzip.compress(LAYER), store=gzip.compress), "twice"),
    "cut short": (FORMS["classic"][:-1600], "cut short"),
    "gzip cut short": (FORMS["gzipped"][:-20], "cut short"),
    "link cycle": (linked(link("b/layer.tar", "x"), link("b/x", "layer.tar")), "circle"),
    "link to a file of the host": (linked(link("b/layer.tar", __file__)), "missing"),
    "pax sparse file": (oci(SPARSE + END), "sparse"),
    "gnu sparse file": (oci(header("hole", type=tarfile.GNUTYPE_SPARSE) + END), "sparse"),
    "sparse file behind a link with a size": (oci(member("l", SPARSE, type=tarfile.SYMTYPE) + END), "sparse"),
    "sparse file behind a pax size": (oci(member("f", SPARSE, pax_headers={"size": "0"}) + END), "sparse"),
    "sparse file inside an old folder": (
        oci(member("f/", SPARSE, type=tarfile.AREGTYPE) + END),
        "folder has data",
    ),
    "huge pax header": (header("x", type=tarfile.XHDTYPE, size=10**9), "too long"),
    "huge gnu name": (oci(header("x", type=tarfile.GNUTYPE_LONGNAME, size=10**9)), "too long"),
    "deep folders": (oci(tar({"a/" * 200 + "f": b""})), "nested"),
    "huge json": (tar({"manifest.json": b" " * 2_000_001}), "over 2 MB"),
    "deep json": (tar({"index.json": b'{"a":' + b"[" * 100_000}), "not what Docker writes"),
    "too many members": (header("f") * 10_001, "too many files"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_archive_is_refused_before_anything_is_written(upload, case):
    data, cause = REFUSED[case]
    out = io.BytesIO()
    assert cause in refusal(inspect_archive, upload(data))
    assert cause in refusal(rewrite_archive, upload(data), out, {})
    assert not out.getvalue()


@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_a_layer_counts_each_time_that_it_is_listed(upload, monkeypatch, store):
    monkeypatch.setattr(archive, "MAX_BYTES", 1_000_000)
    assert inspect_archive(upload(oci(ZEROS, ZEROS, store=store))).size == 2 * len(ZEROS)
    assert "over 2 GB" in refusal(inspect_archive, upload(oci(ZEROS, ZEROS, ZEROS, store=store)))


@pytest.mark.parametrize("wrap", [bytes, oci], ids=["archive", "layer"])
def test_a_gzip_bomb_is_refused_in_little_memory(upload, monkeypatch, wrap):
    monkeypatch.setattr(archive, "MAX_BYTES", 80_000_000)
    path = upload(wrap(gzip.compress(bytes(10_000_000)) * 100))
    tracemalloc.start()
    try:
        assert "over 2 GB" in refusal(inspect_archive, path)
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


def test_files_are_counted_over_all_layers_with_the_folders_that_they_imply(upload, monkeypatch):
    monkeypatch.setattr(archive, "MAX_FILES", 10)
    six = tar({f"a/b/{n}": b"" for n in range(4)})
    assert inspect_archive(upload(oci(six))).size == len(six)
    assert "files" in refusal(inspect_archive, upload(oci(six, six)))
    assert "files" in refusal(inspect_archive, upload(oci(tar({f"{n}/b/c": b"" for n in range(4)}))))


def test_a_full_disk_is_not_blamed_on_the_upload(upload):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        rewrite_archive(upload(FORMS["gzipped"]), Full(), {})
