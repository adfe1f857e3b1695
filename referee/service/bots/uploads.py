"""Takes in a saved image or Python source, and stores it under its SHA-256 as a bot's new version."""

import re
import zipfile
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from msgspec import Struct, structs
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, Forbidden, NotFound
from referee.hosting.sources import Source
from referee.hosting.uploads import registry
from referee.hosting.uploads.archive import MAX_BYTES, inspect_archive
from referee.hosting.uploads.code import inspect_code
from referee.hosting.uploads.kinds import kind_of
from referee.service.bots import platform, versions
from referee.service.bots.deadlines import MissedLeague, missed_leagues, warning_of
from referee.service.bots.retention import charges, free_uploads
from referee.service.bots.versions import BotView, Submission
from referee.service.leagues.eligibility import is_stand_in
from referee.service.people.access import Actor, need_sign_in
from referee.service.site import Site
from referee.store.models import Version
from referee.validation import check_name

MAX_UPLOAD = MAX_BYTES
_MB = 1_000_000
_CHUNK = 1 << 20


class UploadTerms(Struct):
    platform: str | None
    """What to build for, such as linux/amd64. None if the site cannot take uploads, for the `reason` given."""
    reason: str | None
    max_bytes: int
    quota_bytes: int | None
    """None for the organiser."""
    used_bytes: int
    allowed_registries: tuple[str, ...]
    packages: dict[str, str] | None
    """The version of each package that Python source can import here. None if that is not known."""


class Submitted(BotView):
    """A new version. `warning` says where it will not play, and why."""

    missed_leagues: list[MissedLeague]
    warning: str | None


def get_terms(site: Site, actor: Actor) -> UploadTerms:
    need_sign_in(actor)
    with site.database.read() as session:
        used = sum(charges(session, actor.team_id).values())
    quota = None if actor.organiser else site.options.quota_mb * _MB
    runs_on, reason = platform.platform_or_reason()
    packages = platform.packages_of(site.options.runtime_image) if runs_on else None
    return UploadTerms(runs_on, reason, MAX_UPLOAD, quota, used, site.options.allowed_registries, packages)


def submit(
    site: Site,
    actor: Actor,
    submission: Submission,
    file: IO[bytes] | None = None,
    arrived: datetime | None = None,
) -> Submitted:
    """Any kind of submission. The version's time is when its request `arrived`, however long the rest takes."""
    need_sign_in(actor)
    submission = structs.replace(submission, name=check_name(submission.name))
    if sum(given is not None for given in (submission.url, submission.sample, submission.image, file)) != 1:
        raise BadInput("Give exactly one of url, sample, image and a file.")
    with site.uploads.arrival() as now:
        if file is None and submission.image is None:
            source = versions.named_source(site, actor, submission)
            with site.database.write() as session:
                submitted = _add(session, actor, submission, source, 0, arrived or now)
        else:
            submitted = _upload(site, actor, submission, file, arrived or now)
    site.changed()
    return submitted


def source_file(site: Site, actor: Actor, name: str, number: int | None) -> tuple[Path, str]:
    """A version's Python source as it was uploaded, and a name to save it under."""
    need_sign_in(actor)
    with site.database.read() as session:
        version = versions.find_version(session, name, number)
    if not actor.owns(version.bot.team_id):
        raise Forbidden("Only a bot's team and the organiser can download its source.")
    if version.source.kind != "code" or not version.size:
        raise NotFound(f"Version {version.number} of {version.bot.name} has no Python source here.")
    path = site.uploads.checked(version.source.value)
    stem = re.sub(r"[^\w-]+", "-", version.bot.name)
    return path.resolve(), f"{stem}-v{version.number}.{'zip' if zipfile.is_zipfile(path) else 'py'}"


def _upload(
    site: Site, actor: Actor, submission: Submission, file: IO[bytes] | None, arrived: datetime
) -> Submitted:
    with site.database.read() as session:
        _, team_id = versions.check_claim(session, actor, submission.name, submission.team)
    architecture = platform.architecture()
    with site.uploads.draft(actor.team_id) as draft:
        if file is not None:
            _write(draft, iter(partial(file.read, _CHUNK), b""))
        else:
            _fetch(site, actor, (submission.image or "").strip(), architecture, draft)
        source, size = _inspect(site, draft, architecture)

        if _quota_problem(site, team_id, source, size):
            free_uploads(site)
        with site.uploads.adding(draft, source.value):
            if problem := _quota_problem(site, team_id, source, size):
                raise Conflict(problem)
            with site.database.write() as session:
                return _add(session, actor, submission, source, size, arrived)


def _write(draft: Path, chunks: Iterable[bytes]) -> None:
    with draft.open("wb") as out:
        for chunk in chunks:
            if out.tell() + len(chunk) > MAX_UPLOAD:
                raise BadInput(f"The upload is too large: the limit is {_megabytes(MAX_UPLOAD)}.")
            out.write(chunk)


def _fetch(site: Site, actor: Actor, image: str, architecture: str, draft: Path) -> None:
    if actor.organiser and (image_id := platform.host_image(image)):
        _write(draft, platform.saved(image_id))
        return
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


def _inspect(site: Site, draft: Path, architecture: str) -> tuple[Source, int]:
    """The upload's source, and the bytes that it counts against a quota."""
    if (kind := kind_of(draft)) == "code":
        runtime, unpacked = site.options.runtime_image or None, inspect_code(draft)
    else:
        facts = inspect_archive(draft)
        if (facts.os, facts.architecture) != ("linux", architecture):
            built_for = f"{facts.os}/{facts.architecture}"[:40]
            raise BadInput(
                f"The image is built for {built_for}, and this site runs linux/{architecture}: "
                f"build it again with docker build --platform linux/{architecture}."
            )
        runtime, unpacked = None, facts.size
    return Source(kind, site.uploads.seal(draft), image=runtime), max(draft.stat().st_size, unpacked)


def _quota_problem(site: Site, team_id: int | None, source: Source, size: int) -> str | None:
    with site.database.read() as session:
        held = charges(session, team_id)
    used, quota = sum(held.values()), site.options.quota_mb * _MB
    if team_id is None or source.value in held or used + size <= quota:
        return None
    return (
        f"This upload takes {_megabytes(size)}, and the team already uses {_megabytes(used)} of its "
        f"quota of {_megabytes(quota)}: make it smaller, or ask the organiser for more room."
    )


def _add(
    session: Session, actor: Actor, submission: Submission, source: Source, size: int, arrived: datetime
) -> Submitted:
    bot = versions.claim_name(session, actor, submission.name, submission.team)
    version = versions.add_version(session, actor, bot, source, size)
    version.created_at = arrived
    missed = missed_leagues(session, version)
    view = structs.asdict(versions.view_of(version, actor))
    warning = " ".join(filter(None, [warning_of(missed), _why_idle(session, version)]))
    return Submitted(**view, missed_leagues=missed, warning=warning or None)


def _why_idle(session: Session, version: Version) -> str | None:
    choice = version.bot.choice()
    if choice.retired:
        return "The bot is retired, so this version does not play until you bring the bot back on its page."
    if choice.version:
        return f"Version {choice.version} was chosen to play, and still does. Change that on the bot's page."
    if is_stand_in(session, version):
        return "A copy of a sample bot does not take the place of your own versions, so it will not play."
    return None


def _megabytes(size: int) -> str:
    return f"{size / _MB:,.1f}".removesuffix(".0") + " MB"
