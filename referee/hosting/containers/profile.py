"""What the sandbox must know of an image: whom to run it as, and how to cover its volumes."""

import io
import posixpath
import tarfile
from contextlib import closing, suppress
from secrets import token_hex
from typing import Any

from docker.errors import APIError, NotFound
from docker.types import Mount
from msgspec import Struct

from referee.errors import BotDown
from referee.hosting.containers.engine import Engine

NOBODY = 65534
MAX_VOLUMES = 16
_PEEK_BYTES = 256 * 1024


class Profile(Struct, frozen=True):
    image: str
    user: str
    home: str | None
    """Where the image's own user lives, which is read-only here."""
    scratch: tuple[str, ...]
    """Empty volumes. Each becomes a tmpfs, or it would be writable disk without limit."""
    sealed: dict[str, str]
    """Volumes that hold files, and the read-only named volume for each."""

    def mounts(self) -> list[Mount]:
        return [Mount(path, volume, read_only=True) for path, volume in self.sealed.items()]


def profile_of(engine: Engine, image: str) -> Profile:
    details = engine.api.inspect_image(image)
    config = details.get("Config") or {}
    ours = f"linux/{engine.facts['Arch']}"
    if (built := f"{details['Os']}/{details['Architecture']}") != ours:
        raise BotDown(
            f"was built for {built}, but runs here on {ours}: build it with docker build --platform {ours}"
        )
    if not (config.get("Cmd") or config.get("Entrypoint")):
        raise BotDown("has an image with no command: add a CMD that starts the server to its Dockerfile")
    paths = sorted({posixpath.normpath("/" + path.lstrip("/")) for path in config.get("Volumes") or ()})
    if len(paths) > MAX_VOLUMES:
        raise BotDown(f"has an image with more than {MAX_VOLUMES} volumes: remove its VOLUME lines")
    user = config.get("User") or ""
    if not paths and user in ("", "root", "0"):
        return Profile(details["Id"], f"{NOBODY}:{NOBODY}", None, (), {})

    # Creating a container, which never runs, fills each new volume with the image's files.
    volumes = {path: f"pikk-{token_hex(8)}" for path in paths}
    for volume in volumes.values():
        engine.api.create_volume(volume, labels=engine.labels)
    mounts = [Mount(path, volume, read_only=True) for path, volume in volumes.items()]
    host = engine.api.create_host_config(mounts=mounts, network_mode="none")
    probe = engine.create(details["Id"], host_config=host)
    try:
        sealed = {
            path: volume
            for path, volume in volumes.items()
            if path != "/tmp" and _has_files(engine, probe, path)
        }
        account, home = _account(
            user, _read(engine, probe, "/etc/passwd"), _read(engine, probe, "/etc/group")
        )
    finally:
        engine.remove(probe)
    for path in volumes.keys() - sealed.keys():
        engine.api.remove_volume(volumes[path])
    return Profile(details["Id"], account, home, tuple(path for path in paths if path not in sealed), sealed)


def _account(user: str, passwd: str, groups: str) -> tuple[str, str | None]:
    """Numbers, found here, because an image may give root any name."""
    name, _, group = user.partition(":")
    rows = [line.split(":") for line in passwd.splitlines()]
    row = next((row for row in rows if len(row) > 5 and name in (row[0], row[2])), None)
    uid = _number(name) if name.isdecimal() or not row else _number(row[2])
    if not uid:
        return f"{NOBODY}:{NOBODY}", None
    named = {fields[0]: fields[2] for line in groups.splitlines() if len(fields := line.split(":")) > 2}
    gid = _number(named.get(group, group) or (row[3] if row else ""))
    return f"{uid}:{gid or NOBODY}", row[5] if row else None


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 11 and int(text) < 2**31 else 0


def _peek(engine: Engine, container: str, path: str) -> Any:
    """The start of a tar archive of the path, as a stream."""
    head = b""
    with closing(engine.api.get_archive(container, path, chunk_size=65536)[0]) as chunks:
        for chunk in chunks:
            if len(head := head + chunk) >= _PEEK_BYTES:
                break
    return tarfile.open(fileobj=io.BytesIO(head), mode="r|")


def _has_files(engine: Engine, container: str, path: str) -> bool:
    try:
        with _peek(engine, container, path) as archive:
            return bool(archive.next() and archive.next())
    except NotFound:
        return False
    except tarfile.TarError:
        return True


def _read(engine: Engine, container: str, path: str) -> str:
    with suppress(APIError, tarfile.TarError), _peek(engine, container, path) as archive:
        if (member := archive.next()) and member.isfile():
            return str(archive.extractfile(member).read().decode(errors="replace"))
    return ""
