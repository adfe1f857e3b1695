"""Whatever is uploaded, the answer is a sentence or something safe to hand to Docker."""

import gzip
import io
import json
import tarfile

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from referee.errors import BadInput
from referee.hosting.uploads.archive import rewrite_archive
from referee.hosting.uploads.code import inspect_code, write_source_tar
from referee.hosting.uploads.kinds import kind_of
from tests.referee.hosting.uploads.packing import (
    LAYER,
    Blobs,
    classic,
    config,
    digest,
    is_a_sentence,
    member,
    tar,
    untar,
    zipped,
)

EXAMPLES = 150


def fuzz(uploads):
    options = settings(
        max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    return lambda test: seed(1)(options(given(data=uploads)(test)))


def check(path):
    out = io.BytesIO()
    try:
        kind = kind_of(path)
        rewrite_archive(path, out, {}) if kind == "image" else write_source_tar(path, out)
    except BadInput as error:
        assert is_a_sentence(str(error))
        return
    files = untar(out.getvalue())
    if kind == "image":
        [image] = json.loads(files["manifest.json"])
        assert set(image) == {"Config", "Layers"}
        assert json.loads(files["config.json"])["rootfs"]["diff_ids"] == [
            digest(files[p]) for p in image["Layers"]
        ]
    else:
        assert "bot/bot.py" in files
        assert all(name.startswith("bot/") and ".." not in name.split("/") for name in files)
        assert inspect_code(path) == sum(map(len, files.values()))


@st.composite
def mutated(draw, *samples):
    data = bytearray(draw(st.sampled_from(samples)))
    places = st.sampled_from([at for at in range(len(data)) if any(data[max(0, at - 3) : at + 1])])
    for at, new in draw(
        st.lists(st.tuples(places, st.binary(min_size=1, max_size=4)), min_size=1, max_size=3)
    ):
        data[at : at + len(new)] = new
    return bytes(data[: draw(st.sampled_from([None, None, None, draw(places)]))])


def oci():
    blobs = Blobs()
    return blobs.layout(blobs.index(blobs.image(LAYER, store=lambda layer: gzip.compress(layer, mtime=0))))


WORDS = st.sampled_from(
    ["", ".", "..", "/", "c.json", "manifest.json", "linux", "layers", digest(LAYER), "\ud800", "a\n"]
)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda v: st.lists(v, max_size=2) | st.dictionaries(WORDS, v, max_size=2),
    max_leaves=3,
)


@st.composite
def with_a_value_replaced(draw, document):
    if not isinstance(document, dict | list) or not document or draw(st.integers(0, 4)) == 4:
        return draw(VALUES)
    key = draw(st.sampled_from(list(document if isinstance(document, dict) else range(len(document)))))
    changed = document.copy()
    changed[key] = draw(with_a_value_replaced(document[key]))
    return changed


RUN = {"Env": ["A=1"], "Labels": {"a": "b"}, "Volumes": {"/v": {}}}
DOCUMENTS = st.sampled_from([classic(LAYER, settings=config(LAYER, config=RUN)), oci()]).flatmap(
    lambda files: st.sampled_from([name for name in files if name.endswith(".json")]).flatmap(
        lambda name: with_a_value_replaced(files[name]).map(lambda value: tar(files | {name: value}))
    )
)
MEMBERS = st.lists(
    st.builds(
        member,
        st.sampled_from(["c.json", "manifest.json", "a/", "../a", "é" * 200]),
        st.sampled_from([b"", b"9 size=1\n", b"0 a=\n", b"11 size=-1\n", b"99 path=x\n", LAYER]),
        type=st.sampled_from([bytes([kind]) for kind in b"\x000123457xgLKS?"]),
        linkname=st.sampled_from(["", "c.json", "manifest.json", "/"]),
        format=st.sampled_from([tarfile.PAX_FORMAT, tarfile.GNU_FORMAT]),
    ),
    max_size=4,
).map(b"".join)
PATHS = st.lists(
    st.sampled_from(["bot.py", "Bot.py", "a", "é", "..", ".", "/", "/", "\\", "\0", "C:", "__MACOSX"]),
    max_size=4,
).map("".join)


@fuzz(mutated(tar(classic(LAYER)), tar(oci()), gzip.compress(tar(oci()), mtime=0)))
def test_archives_with_bytes_changed(upload, data):
    check(upload(data))


@fuzz(DOCUMENTS)
def test_archives_with_odd_json(upload, data):
    check(upload(data))


@fuzz(MEMBERS)
def test_archives_and_layers_with_odd_members(upload, data):
    check(upload(tar(classic(LAYER), data)))
    check(upload(tar(classic(data))))


@fuzz(mutated(zipped("a/bot.py", "a/é"), zipped("bot.py", compression=0)))
def test_zips_with_bytes_changed(upload, data):
    check(upload(data))


@fuzz(st.lists(PATHS, max_size=3))
def test_zips_with_odd_names(upload, data):
    check(upload(zipped(*data)))
    check(upload(zipped("bot.py", *data)))
