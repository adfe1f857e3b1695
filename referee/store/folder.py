"""A site's data folder: which database goes with it, who can read it, and who is using it."""

import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock

from referee.errors import BadInput
from referee.store.database import Database

FILE_NAME = "pikk.sqlite"
ON_POSTGRESQL = "database-is-postgresql"
"""An empty file, which stops the folder from being served with a new SQLite database."""
UPLOADS, INCOMING, LOGS = "uploads", "incoming", "logs"


def check_database(folder: Path, url: str | None, may_be_new: bool = False) -> None:
    """Refuse a database that cannot be this folder's. Nothing is created or changed."""
    file = folder / FILE_NAME
    if url and file.exists():
        raise BadInput(
            f"The site in {folder} is on SQLite: unset PIKK_DATABASE_URL, or run pikk move-database first."
        )
    if not url and (folder / ON_POSTGRESQL).exists() and not file.exists():
        raise BadInput(f"The site in {folder} is on PostgreSQL: set PIKK_DATABASE_URL.")
    if any((folder / UPLOADS).glob("*")):
        if not _holds_site(url or file):
            raise BadInput(_how_to_restore(folder, url))
    elif not may_be_new and not (
        (file.exists() or (folder / ON_POSTGRESQL).exists()) and _holds_site(url or file)
    ):
        raise BadInput(f"{folder} holds no site: give the site's folder with --data.")


def _how_to_restore(folder: Path, url: str | None) -> str:
    if url:
        problem = "the database in PIKK_DATABASE_URL is empty"
        remedy = (
            f"Correct PIKK_DATABASE_URL, or copy {FILE_NAME} here from a backup and run pikk move-database."
        )
    else:
        problem = f"its database {FILE_NAME} is missing, empty or damaged"
        remedy = f"To restore the site, copy {FILE_NAME} here from a backup, or serve a copy of the backup."
    return (
        f"{folder} holds a site's uploads, but {problem}. Nothing was changed. {remedy} "
        "For a new site, choose another --data."
    )


def _holds_site(place: Path | str) -> bool:
    if isinstance(place, str):
        with closing(Database(place)) as database:
            return database.holds_site()
    # SQLite would create a missing file, and delete the write-ahead log of an empty one.
    if not place.is_file() or not place.stat().st_size:
        return False
    try:
        with closing(sqlite3.connect(place, timeout=30)) as connection:
            return bool(connection.execute("SELECT 1 FROM site").fetchall())
    except sqlite3.Error as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            return False
        raise BadInput(f"The database cannot be opened: {error}.") from None


def make_private(folder: Path) -> None:
    """Create the folder if need be, and keep other users from its seeds, keys and code.

    A shared folder such as /tmp, or one that another user owns, cannot be closed. So each part is closed too.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in (UPLOADS, LOGS):
        (folder / name).mkdir(mode=0o700, exist_ok=True)
    for path in (folder, folder / UPLOADS, folder / LOGS, folder / INCOMING, *folder.glob(f"{FILE_NAME}*")):
        with suppress(FileNotFoundError, PermissionError):
            if not (mode := path.stat().st_mode) & stat.S_ISVTX:
                path.chmod(mode & stat.S_IRWXU)


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Two servers on one folder would play every set twice."""
    make_private(folder)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(timeout=2)
    except filelock.Timeout:
        raise BadInput(f"Another pikk serve is using {folder}: stop it, or choose another --data.") from None
    with held:
        yield
