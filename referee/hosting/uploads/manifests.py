"""The JSON documents that describe an image. A field that is not named here is dropped on reading."""

from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from referee.errors import BadInput

MAX_JSON = 2_000_000
MAX_MANIFESTS = 64

Digest = Annotated[str, Meta(pattern=r"\Asha256:[0-9a-f]{64}\Z")]
Word = Annotated[str, Meta(pattern=r"\A[\w.-]{0,32}\Z")]
T = TypeVar("T")


class ImagePlatform(Struct):
    os: str = ""
    architecture: str = ""
    variant: str = ""


class Descriptor(Struct):
    digest: Digest
    size: Annotated[int, Meta(ge=0)] = 0
    platform: ImagePlatform | None = None
    annotations: dict[str, str] | None = None

    @property
    def path(self) -> str:
        return "blobs/" + self.digest.replace(":", "/")

    @property
    def is_attestation(self) -> bool:
        kind = (self.annotations or {}).get("vnd.docker.reference.type")
        return kind == "attestation-manifest" or (self.platform is not None and self.platform.os == "unknown")


class Manifest(Struct):
    """One image, if it has a config. Otherwise an index of further manifests."""

    config: Descriptor | None = None
    layers: list[Descriptor] | None = None
    manifests: list[Descriptor] | None = None


class SavedImage(Struct, rename="pascal"):
    """An item of a classic archive's manifest.json: paths within the archive."""

    config: str
    layers: list[str] | None = None


class Empty(Struct):
    pass


class RunSettings(Struct, rename="pascal", omit_defaults=True):
    user: str | None = None
    env: list[str] | None = None
    entrypoint: list[str] | str | None = None
    cmd: list[str] | str | None = None
    working_dir: str | None = None
    volumes: dict[str, Empty | None] | None = None
    exposed_ports: dict[str, Empty | None] | None = None
    labels: dict[str, str | None] | None = None


class RootFS(Struct):
    type: str = "layers"
    diff_ids: list[Digest] | None = None


class Config(Struct, omit_defaults=True):
    """Written out afresh, never passed on: Go ignores the case of keys, so `RootFS` would override `rootfs`."""

    os: Word
    architecture: Word
    rootfs: RootFS
    variant: Word | None = None
    settings: RunSettings | None = field(default=None, name="config")


def parse(data: bytes, shape: type[T], refusal: BadInput) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise refusal from error
