"""Checks a saved image, and rewrites it so that loading it can do nothing but add one nameless image."""

import hashlib
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from referee.errors import BadInput
from referee.hosting.uploads import tars
from referee.hosting.uploads.layouts import only_image
from referee.hosting.uploads.manifests import Config, RootFS, RunSettings, SavedImage
from referee.hosting.uploads.tars import GZIP, Allowance, Span, damaged

MAX_BYTES = 2_000_000_000
MAX_FILES = 300_000
MAX_DEPTH = 100
MAX_LAYERS = 120  # Docker stops at 125, and a container needs some of those.
TOO_BIG = (
    "The image is over 2 GB once unpacked: start from a slimmer base, and leave out build tools and caches."
)
TOO_DEEP = f"The image has over {MAX_LAYERS} layers: join some of its RUN and COPY steps."
_TOO_MANY = (
    f"The image has over {MAX_FILES:,} files: start from a slimmer base, and leave out what is not used."
)
_RESERVED_LABELS = ("pikk.", "com.docker.compose.")


class ImageFacts(Struct, frozen=True):
    os: str
    architecture: str
    size: int  # Of the layers, in bytes, unpacked.


def inspect_archive(upload: Path) -> ImageFacts:
    with _checked(upload) as (config, layers):
        return ImageFacts(config.os, config.architecture, sum(layer.size for layer in layers))


def rewrite_archive(upload: Path, out: IO[bytes], labels: dict[str, str]) -> None:
    """Write a classic archive for `docker load`. Nothing is written unless every check has passed."""
    with _checked(upload) as (config, layers):
        paths = [f"{number}/layer.tar" for number in range(len(layers))]
        for name, document in [
            ("manifest.json", [SavedImage("config.json", paths)]),
            ("config.json", _labelled(config, labels)),
        ]:
            data = msgspec.json.encode(document, order="deterministic")
            tars.write_file(out, name, len(data), [data])
        for path, layer in zip(paths, layers):
            tars.write_file(out, path, layer.size, layer.chunks())
        out.write(tars.END)


def _labelled(config: Config, labels: dict[str, str]) -> Config:
    settings = config.settings or RunSettings()
    own = {k: v for k, v in (settings.labels or {}).items() if not k.lower().startswith(_RESERVED_LABELS)}
    rootfs = RootFS("layers", config.rootfs.diff_ids)
    return replace(config, rootfs=rootfs, settings=replace(settings, labels={**own, **labels}))


@contextmanager
def _checked(upload: Path) -> Iterator[tuple[Config, list[Span]]]:
    with (
        upload.open("rb") as file,
        tempfile.TemporaryFile(dir=upload.parent) as whole,
        tempfile.TemporaryFile(dir=upload.parent) as scratch,
    ):
        stored = Span(file, 0, file.seek(0, 2))
        if stored.size > MAX_BYTES:
            raise BadInput(TOO_BIG)
        streams = Allowance(MAX_FILES, _TOO_MANY)
        tar = _unpacked(stored, "The archive", whole, Allowance(MAX_BYTES, TOO_BIG), streams)
        config, layers = only_image(tar, _own_architecture())
        yield config, list(_verified(layers, config.rootfs.diff_ids or [], scratch, streams))


def _own_architecture() -> str:
    """In Docker's words. It is the engine's too, because the sandbox runs only on this machine's kernel."""
    machine = platform.machine().lower()
    return {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm"}.get(machine, machine)


def _verified(
    layers: Iterator[Span], diff_ids: list[str], scratch: IO[bytes], streams: Allowance
) -> Iterator[Span]:
    if not diff_ids:
        raise BadInput("The image has no files: COPY the bot into it, and save it again.")
    if len(diff_ids) > MAX_LAYERS:
        raise BadInput(TOO_DEEP)
    # A layer is charged each time that it is listed, because Docker unpacks it each time.
    reading, room = Allowance(MAX_BYTES, TOO_BIG), Allowance(MAX_BYTES, TOO_BIG)
    files, headers = Allowance(MAX_FILES, _TOO_MANY), Allowance(2 * MAX_FILES, _TOO_MANY)
    for stored, diff_id in zip(layers, diff_ids):
        reading.spend(stored.size)
        layer = _unpacked(stored, "A layer of the image", scratch, room, streams)
        _count_files(layer, files, headers)
        # Docker does not read a layer whose id it already has, so a false id would borrow another's files.
        digest = hashlib.sha256()
        for chunk in layer.chunks():
            digest.update(chunk)
        if f"sha256:{digest.hexdigest()}" != diff_id:
            raise damaged("a layer does not match the checksum in its config")
        yield layer


def _unpacked(span: Span, what: str, scratch: IO[bytes], room: Allowance, streams: Allowance) -> Span:
    if span.read(0, len(GZIP)) == GZIP:
        span = tars.gunzip(span, scratch, room, streams)
    else:
        room.spend(span.size)
    # Docker would unpack whatever still looks compressed, and without a limit.
    head = span.read(0, 8)
    if head.startswith(GZIP):
        raise BadInput(f"{what} is gzipped twice: gzip it once, or not at all.")
    tars.refuse_other_compression(head, what)
    return span


def _count_files(layer: Span, files: Allowance, headers: Allowance) -> None:
    """Docker makes the folders that a path implies, so those that the path before did not have count too."""
    before: list[bytes] = []
    for entry in tars.entries(layer, headers):
        parts = entry.name.rstrip(b"/").split(b"/")
        if len(parts) > MAX_DEPTH:
            raise BadInput(f"The image has folders nested over {MAX_DEPTH} deep: remove them.")
        shared = 0
        for old, new in zip(before, parts[:-1]):
            if old != new:
                break
            shared += 1
        files.spend(len(parts) - shared)
        before = parts
