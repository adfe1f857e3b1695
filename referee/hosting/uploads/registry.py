"""Fetches an image from a registry. `docker pull` would set tags, use the host's login and unpack without limit."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import IO

import msgspec
from msgspec import Struct

from referee.errors import BadInput
from referee.hosting.uploads import tars
from referee.hosting.uploads.archive import MAX_BYTES, MAX_LAYERS, TOO_BIG, TOO_DEEP
from referee.hosting.uploads.downloads import Downloads
from referee.hosting.uploads.manifests import MAX_JSON, Descriptor, Manifest, SavedImage, parse

MAX_SECONDS = 600.0
_MAX_INDEX_DEPTH = 4
_HUB = "docker.io"
_LABEL = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_HOST = rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[0-9a-fA-F:]+\])(?::[0-9]{{1,5}})?"
_SEGMENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_NAME = re.compile(
    rf"(?P<repository>{_SEGMENT}(?:/{_SEGMENT})*)(?::(?P<tag>\w[\w.-]{{0,127}}))?"
    r"(?:@(?P<digest>sha256:[0-9a-f]{64}))?",
    re.ASCII,
)


class Reference(Struct, frozen=True):
    """It has a tag or a digest, and never both."""

    registry: str
    repository: str
    tag: str | None = None
    digest: str | None = None

    def __str__(self) -> str:
        return f"{self.registry}/{self.repository}" + (f"@{self.digest}" if self.digest else f":{self.tag}")


def parse_reference(text: str) -> Reference:
    text = text.strip()
    host, slash, rest = text.partition("/")
    if not (slash and ("." in host or ":" in host or host == "localhost")):
        host, rest = _HUB, text
    name = _NAME.fullmatch(rest) if len(text) <= 500 and re.fullmatch(_HOST, host) else None
    if not name or len(name["repository"]) > 255 or re.fullmatch("(sha256:)?[0-9a-f]{64}", text):
        raise BadInput(f"{text[:80]!r} is not an image reference: write it like ghcr.io/team/bot:v1.")
    registry, repository = _canonical(host), name["repository"]
    if registry == _HUB and "/" not in repository:
        repository = f"library/{repository}"
    return Reference(
        registry, repository, None if name["digest"] else name["tag"] or "latest", name["digest"]
    )


def _canonical(host: str) -> str:
    return _HUB if host.lower() in ("index.docker.io", "registry-1.docker.io") else host.lower()


def is_allowed(reference: Reference, allowed: Sequence[str]) -> bool:
    """Each entry is a registry, as `ghcr.io`, or part of one, as `ghcr.io/our-club`."""
    segments = reference.repository.split("/")
    entries = (entry.strip().rstrip("/").lower().split("/") for entry in allowed)
    return any(
        _canonical(host) == reference.registry and segments[: len(path)] == path for host, *path in entries
    )


def fetch(reference: Reference, architecture: str, out: IO[bytes]) -> None:
    """Write an archive for `inspect_archive`, which has still to check it. After a refusal, discard `out`."""
    host = "registry-1.docker.io" if reference.registry == _HUB else reference.registry
    with closing(Downloads(host, reference.repository, str(reference), MAX_SECONDS)) as downloads:
        config, layers = _image(downloads, reference, architecture)
        if len(layers) > MAX_LAYERS:
            raise BadInput(TOO_DEEP)
        if sum(blob.size for blob in (config, *layers)) > MAX_BYTES:
            raise BadInput(TOO_BIG)
        if config.size > MAX_JSON:
            raise _not_an_image(reference)
        listing = msgspec.json.encode([SavedImage(config.path, [layer.path for layer in layers])])
        tars.write_file(out, "manifest.json", len(listing), [listing])
        for path, blob in {blob.path: blob for blob in (config, *layers)}.items():
            tars.write_file(out, path, blob.size, _blob(downloads, reference, blob))
        out.write(tars.END)


def _image(
    downloads: Downloads, reference: Reference, architecture: str
) -> tuple[Descriptor, list[Descriptor]]:
    digest = reference.digest
    for _ in range(_MAX_INDEX_DEPTH):
        data = b"".join(downloads.get(f"manifests/{digest or reference.tag}", MAX_JSON))
        if digest and digest != f"sha256:{hashlib.sha256(data).hexdigest()}":
            raise _mismatch(reference)
        manifest = parse(data, Manifest, _not_an_image(reference))
        if manifest.config:
            return manifest.config, manifest.layers or []
        if not manifest.manifests:
            break
        if not (choice := _for_platform(manifest.manifests, architecture)):
            raise BadInput(
                f"{reference} has no image for linux/{architecture}: "
                f"build it with `--platform linux/{architecture}`, and push it again."
            )
        digest = choice.digest
    raise _not_an_image(reference)


def _for_platform(choices: list[Descriptor], architecture: str) -> Descriptor | None:
    """The plainest variant runs on the most machines. A choice with no platform may be a further index."""
    fitting = [
        (choice.platform.variant, choice)
        for choice in choices
        if choice.platform and (choice.platform.os, choice.platform.architecture) == ("linux", architecture)
    ]
    if fitting:
        return min(fitting, key=lambda pair: pair[0])[1]
    return next((choice for choice in choices if not choice.platform and not choice.is_attestation), None)


def _blob(downloads: Downloads, reference: Reference, blob: Descriptor) -> Iterator[bytes]:
    digest, size = hashlib.sha256(), 0
    for chunk in downloads.get(f"blobs/{blob.digest}", blob.size):
        digest.update(chunk)
        size += len(chunk)
        yield chunk
    if (f"sha256:{digest.hexdigest()}", size) != (blob.digest, blob.size):
        raise _mismatch(reference)


def _mismatch(reference: Reference) -> BadInput:
    return BadInput(f"What the registry sent for {reference} does not match its checksum: push it again.")


def _not_an_image(reference: Reference) -> BadInput:
    return BadInput(f"{reference} is not an image in a current format: build and push it again with Docker.")
