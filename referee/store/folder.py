"""A site's data folder: which database goes with it, and who is using it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from referee.errors import BadInput

FILE_NAME = "pikk.sqlite"
ELSEWHERE = "database-is-postgresql"
"""An empty file. Were the folder served with a new SQLite file, its uploads would be cleaned away as unused."""


def need_site(folder: Path) -> None:
    if not any((folder / name).is_file() for name in (FILE_NAME, ELSEWHERE)):
        raise BadInput(f"{folder} holds no site: give the site's folder with --data.")


def check_database(folder: Path, url: str | None) -> None:
    if url and (folder / FILE_NAME).exists():
        raise BadInput(
            f"The site in {folder} is on SQLite: unset PIKK_DATABASE_URL, or run pikk move-database first."
        )
    if not url and (folder / ELSEWHERE).exists() and not (folder / FILE_NAME).exists():
        raise BadInput(f"The site in {folder} is on PostgreSQL: set PIKK_DATABASE_URL.")


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Two schedulers would play every set twice."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(timeout=2)
    except filelock.Timeout:
        raise BadInput(f"Another pikk serve is using {folder}: stop it, or choose another --data.") from None
    with held:
        yield
