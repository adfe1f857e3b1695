"""Takes in a saved image or Python source, and stores it under its SHA-256 as a bot's new version."""

import hashlib
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from msgspec import Struct

from referee.errors import BadInput, Conflict, Forbidden, NotFound
from referee.hosting.sources import Source
from referee.hosting.uploads import registry
from referee.hosting.uploads.archive import MAX_BYTES, inspect_archive
from referee.hosting.uploads.code import inspect_code
from referee.hosting.uploads.kinds import kind_of
from referee.service.bots import platform, versions
from referee.service.bots.retention import charges, free_uploads
from referee.service.bots.versions import BotView, Submission
from referee.service.people.access import Actor, need_sign_in
from referee.service.site import Site
from referee.validation import check_name

MAX_UPLOAD = MAX_BYTES
ONE_AT_A_TIME = "Your team has another upload under way: send this one when that has ended."
_MB = 1_000_000
_CHUNK = 1 << 20


class Platform(Struct):
    platform: str | None
    """What to build for, such as linux/amd64. None if the site cannot take uploads, for the `reason` given."""
    reason: str | None
    max_bytes: int
    quota_bytes: int | None
    """None for the organiser."""
    used_bytes: int
    allowed_registries: tuple[str, ...]


def get_platform(site: Site, actor: Actor) -> Platform:
    need_sign_in(actor)
    with site.database.read() as session:
        used = sum(charges(session, actor.team_id).values())
    quota = None if actor.organiser else site.options.quota_mb * _MB
    return Platform(*platform.platform_or_reason(), MAX_UPLOAD, quota, used, site.options.allowed_registries)


def submit(site: Site, actor: Actor, submission: Submission, file: IO[bytes] | None = None) -> BotView:
    """Any kind of submission."""
    need_sign_in(actor)
    name = check_name(submission.name)
    if sum(given is not None for given in (submission.url, submission.sample, submission.image, file)) != 1:
        raise BadInput("Give exactly one of url, sample, image and a file.")
    if file is None and submission.image is None:
        return versions.submit(site, actor, submission)

    with site.database.read() as session:
        versions.check_claim(session, actor, name, submission.team)
    architecture = platform.architecture()
    with _turn(site, actor), _draft(site) as draft:
        if file is not None:
            digest = _write(draft, iter(partial(file.read, _CHUNK), b""))
        else:
            digest = _fetch(site, actor, (submission.image or "").strip(), architecture, draft)
        source, size = _inspect(site, draft, digest, architecture)
        store = partial(_store, site, actor, name, submission.team, source, size, draft)
        view = _making_room(site, store)
    site.changed()
    return view


def source_file(site: Site, actor: Actor, name: str, number: int | None) -> tuple[Path, str]:
    """A version's Python source as it was uploaded, and a name to save it under."""
    need_sign_in(actor)
    with site.database.read() as session:
        version = versions.find_version(session, name, number)
    if not actor.owns(version.bot.team_id):
        raise Forbidden("Only a bot's team and the organiser can download its source.")
    if version.source.kind != "code" or not (path := site.uploads.path(version.source.value)).is_file():
        raise NotFound(f"Version {version.number} of {version.bot.name} has no Python source here.")
    stem = re.sub(r"[^\w-]+", "-", version.bot.name)
    return path.resolve(), f"{stem}-v{version.number}.{'zip' if zipfile.is_zipfile(path) else 'py'}"


@contextmanager
def _turn(site: Site, actor: Actor) -> Iterator[None]:
    """Unpacking takes a thread and a core for a while, so no team may have several."""
    if actor.team_id is None:
        yield
        return
    turn = object()
    if site.uploads.uploading.setdefault(actor.team_id, turn) is not turn:
        raise Conflict(ONE_AT_A_TIME)
    try:
        yield
    finally:
        del site.uploads.uploading[actor.team_id]


@contextmanager
def _draft(site: Site) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=site.uploads.incoming) as folder:
        yield Path(folder) / "upload"


def _write(draft: Path, chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with draft.open("wb") as out:
        for chunk in chunks:
            if out.tell() + len(chunk) > MAX_UPLOAD:
                raise BadInput(f"The upload is too large: the limit is {_megabytes(MAX_UPLOAD)}.")
            digest.update(chunk)
            out.write(chunk)
    return digest.hexdigest()


def _fetch(site: Site, actor: Actor, image: str, architecture: str, draft: Path) -> str:
    if actor.organiser and (image_id := platform.host_image(image)):
        return _write(draft, platform.saved(image_id))
    reference, allowed = registry.parse_reference(image), site.options.allowed_registries
    if not registry.is_allowed(reference, allowed):
        where = "neither on this server nor" if actor.organiser else "not"
        listed = ", ".join(allowed)[:100] or "there is none"
        raise Forbidden(
            f"The image {image[:64]} is {where} on a registry that the organiser allows ({listed}): "
            "upload it instead, with pikk submit or docker save."
        )
    with draft.open("w+b") as out:
        registry.fetch(reference, architecture, out)
        out.seek(0)
        return hashlib.file_digest(out, "sha256").hexdigest()


def _inspect(site: Site, draft: Path, digest: str, architecture: str) -> tuple[Source, int]:
    """The upload's source, and the bytes that it counts against a quota."""
    if kind_of(draft) == "code":
        source, unpacked = (
            Source("code", digest, image=site.options.runtime_image or None),
            inspect_code(draft),
        )
    else:
        facts = inspect_archive(draft)
        if (facts.os, facts.architecture) != ("linux", architecture):
            built_for = f"{facts.os}/{facts.architecture}"[:40]
            raise BadInput(
                f"The image is built for {built_for}, and this site runs linux/{architecture}: "
                f"build it again with docker build --platform linux/{architecture}."
            )
        source, unpacked = Source("image", digest), facts.size
    _sync(draft)
    return source, max(draft.stat().st_size, unpacked)


class _OverQuota(Conflict):
    pass


def _making_room(site: Site, store: Callable[[], BotView]) -> BotView:
    try:
        return store()
    except _OverQuota:
        free_uploads(site)
        return store()


def _store(
    site: Site, actor: Actor, name: str, team: str | None, source: Source, size: int, draft: Path
) -> BotView:
    """The file is in place before its version is. If the commit fails, the next cleanup removes it."""
    with site.uploads.lock, site.database.write() as session:
        bot = versions.claim_name(session, actor, name, team)
        held, quota = charges(session, bot.team_id), site.options.quota_mb * _MB
        if bot.team_id and source.value not in held and (used := sum(held.values())) + size > quota:
            raise _OverQuota(
                f"This upload takes {_megabytes(size)}, and the team already uses {_megabytes(used)} of its "
                f"quota of {_megabytes(quota)}: make it smaller, or ask the organiser for more room."
            )
        version = versions.add_version(session, actor, bot, source, size)
        draft.replace(site.uploads.path(source.value))
        _sync(site.uploads.folder)
        return versions.view_of(version, actor)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _megabytes(size: int) -> str:
    return f"{size / _MB:,.1f}".removesuffix(".0") + " MB"
