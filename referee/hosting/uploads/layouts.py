"""Finds the one image in an archive, whether it is laid out the classic way or the OCI way."""

import posixpath
from collections.abc import Iterator
from typing import TypeVar

from referee.errors import BadInput
from referee.hosting.uploads.manifests import MAX_JSON, MAX_MANIFESTS, Config, Manifest, SavedImage, parse
from referee.hosting.uploads.tars import Allowance, Span, TarEntry, damaged, entries

MAX_MEMBERS = 10_000
MAX_NAME = 1024
MAX_LINKS = 8
_HARD_LINK, _SYMLINK = b"1", b"2"
_TOP_OF_A_SYSTEM = {".dockerenv", "bin", "etc", "usr"}
_EXPORTED = (
    "This tar holds a container's files, as `docker export` writes them, and not an image: "
    "make it with `docker save IMAGE -o bot.tar`."
)
_NO_IMAGE = (
    "This tar holds no image: make it with `docker save IMAGE -o bot.tar`, or send Python files as a zip."
)
_SEVERAL = "The archive holds several images: give `docker save` one image, with its tag."
T = TypeVar("T")


class _Members:
    """The archive's files by name. Nothing is extracted, so a name or a link can only lead to another member."""

    def __init__(self, tar: Span) -> None:
        self._entries: dict[str, TarEntry] = {}
        refusal = "This tar has too many files to be one image: make it with `docker save IMAGE -o bot.tar`."
        for entry in entries(tar, Allowance(MAX_MEMBERS, refusal)):
            if max(len(entry.name), len(entry.link)) > MAX_NAME:
                raise damaged("a name in it is too long")
            name = posixpath.normpath(entry.name.decode(errors="replace"))
            if name.partition("/")[0] in _TOP_OF_A_SYSTEM:
                raise BadInput(_EXPORTED)
            self._entries[name] = entry

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def file(self, path: str) -> Span:
        name = path
        for _ in range(MAX_LINKS):
            name = posixpath.normpath(name)
            if (entry := self._entries.get(name)) is None:
                raise damaged(f"{path[:80]!r} is missing")
            if entry.type not in (_HARD_LINK, _SYMLINK):
                return entry.data
            folder = posixpath.dirname(name) if entry.type == _SYMLINK else ""
            name = posixpath.join(folder, entry.link.decode(errors="replace"))
        raise damaged("its links go round in a circle")

    def document(self, path: str, shape: type[T]) -> T:
        span = self.file(path)
        if span.size > MAX_JSON:
            raise damaged(f"{path[:80]!r} is over {MAX_JSON // 10**6} MB")
        return parse(span.read(0, span.size), shape, damaged(f"{path[:80]!r} is not what Docker writes"))


def only_image(tar: Span, architecture: str) -> tuple[Config, Iterator[Span]]:
    """The config, and the layers as they are stored. One image under several tags counts as one.

    Of an image for several platforms, that for this architecture is taken, if it is there.
    """
    members = _Members(tar)
    listed = members.document("manifest.json", list[SavedImage]) if "manifest.json" in members else []
    images = _fitting(members, listed, architecture)
    # Docker names in manifest.json only the platform of the machine that saved the image.
    if not images and "index.json" in members:
        indexed = list(_indexed(members, "index.json", Allowance(MAX_MANIFESTS, _SEVERAL)))
        whole = [image for image in indexed if all(path in members for path in image.layers or [])]
        images, listed = _fitting(members, whole, architecture), listed or indexed
    if not (images := images or listed[:1]):
        raise BadInput(_NO_IMAGE)
    config = members.document(images[0].config, Config)
    if any(members.document(image.config, Config) != config for image in images[1:]):
        raise BadInput(_SEVERAL)
    paths = images[0].layers or []
    if len(paths) != len(config.rootfs.diff_ids or []):
        raise damaged("its config and its manifest list different layers")
    return config, map(members.file, paths)


def _fitting(members: _Members, images: list[SavedImage], architecture: str) -> list[SavedImage]:
    """Those for the architecture's plainest variant, which runs on the most machines."""
    if len(images) > MAX_MANIFESTS:
        raise BadInput(_SEVERAL)
    by_variant: dict[str, list[SavedImage]] = {}
    for image in images:
        config = members.document(image.config, Config)
        if (config.os, config.architecture) == ("linux", architecture):
            by_variant.setdefault(config.variant or "", []).append(image)
    return by_variant[min(by_variant)] if by_variant else []


def _indexed(members: _Members, path: str, visits: Allowance) -> Iterator[SavedImage]:
    visits.spend(1)
    manifest = members.document(path, Manifest)
    # An index names every platform, though only those that were pulled are saved.
    if manifest.config and manifest.config.path in members:
        yield SavedImage(manifest.config.path, [layer.path for layer in manifest.layers or []])
    children = [c.path for c in manifest.manifests or [] if not c.is_attestation and c.path in members]
    del manifest  # Or every level of a deep index would stay in memory.
    for child in children:
        yield from _indexed(members, child, visits)
