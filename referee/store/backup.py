"""Copies a site's data while it runs. The copy is itself a data folder, always on SQLite."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import select

from referee.errors import BadInput, DamagedUpload
from referee.hosting.uploads.integrity import HOW_TO_REPAIR, damage_to
from referee.store.database import Database
from referee.store.folder import FILE_NAME, LOGS, UPLOADS, check_database, make_private
from referee.store.models import Bot, Version
from referee.store.moving import copy_rows


def back_up(data: Path, target: Path, url: str | None) -> None:
    """A damaged upload is reported only after everything else is copied."""
    check_database(data, url)
    if target.exists() and any(target.iterdir()):
        raise BadInput(f"{target} is not empty: give a new folder for the backup.")
    make_private(target)
    # Files are copied before and after the database, so that one which comes or goes meanwhile is not missed.
    _copy_files(data, target)
    draft = target / f"{FILE_NAME}.part"
    draft.touch(mode=0o600)
    if url:
        with closing(Database(url)) as source, closing(Database(draft)) as file:
            copy_rows(source, file)
    else:
        _copy_sqlite(data / FILE_NAME, draft)
    _copy_files(data, target)
    draft.rename(target / FILE_NAME)
    # An upload that the running site has cleaned away meanwhile is not missed.
    needed = _uploads_in(target / FILE_NAME) & _uploads_in(url or data / FILE_NAME)
    damage = {digest: damage_to(target / UPLOADS / digest) for digest in {digest for _, _, digest in needed}}
    if problems := [
        f"The upload of version {number} of {name} ({digest}) {damage[digest]}."
        for name, number, digest in sorted(needed)
        if damage[digest]
    ]:
        raise DamagedUpload(
            f"The backup is in {target}, but is not whole. {' '.join(problems)} {HOW_TO_REPAIR}"
        )


def _uploads_in(place: Path | str) -> set[tuple[str, int, str]]:
    query = select(Bot.name, Version.number, Version.source).join(Version).where(Version.size > 0)
    with closing(Database(place)) as database, database.read() as session:
        return {(row.name, row.number, row.source.value) for row in session.execute(query)}


def _copy_sqlite(file: Path, draft: Path) -> None:
    try:
        with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(draft)) as copy:
            live.backup(copy)
    except sqlite3.Error as error:
        raise BadInput(f"The backup failed: {error}.") from None


def _copy_files(data: Path, target: Path) -> None:
    for folder in (UPLOADS, LOGS):
        for file in (data / folder).glob("*"):
            if not (copy := target / folder / file.name).exists():
                with suppress(FileNotFoundError):
                    shutil.copy2(file, copy)
