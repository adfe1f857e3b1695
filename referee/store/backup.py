"""Copies a site's data while it runs. The copy is itself a data folder, always on SQLite."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from referee.errors import BadInput
from referee.store.database import Database
from referee.store.folder import FILE_NAME, check_database, need_site
from referee.store.moving import copy_rows

FILE_FOLDERS = ("uploads", "logs")


def back_up(data: Path, target: Path, url: str | None) -> None:
    need_site(data)
    check_database(data, url)
    if target.exists() and any(target.iterdir()):
        raise BadInput(f"{target} is not empty: give a new folder for the backup.")
    target.mkdir(parents=True, exist_ok=True)
    target.chmod(0o700)
    # Files are copied before and after the database, so that one which comes or goes meanwhile is not missed.
    _copy_files(data, target)
    draft = target / f"{FILE_NAME}.part"
    if url:
        with closing(Database(url)) as source, closing(Database(draft)) as file:
            copy_rows(source, file)
    else:
        _copy_sqlite(data / FILE_NAME, draft)
    _copy_files(data, target)
    draft.rename(target / FILE_NAME)


def _copy_sqlite(file: Path, draft: Path) -> None:
    try:
        with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(draft)) as copy:
            live.backup(copy)
    except sqlite3.Error as error:
        raise BadInput(f"The backup failed: {error}.") from None


def _copy_files(data: Path, target: Path) -> None:
    for folder in FILE_FOLDERS:
        (target / folder).mkdir(exist_ok=True)
        for file in (data / folder).glob("*"):
            if not (copy := target / folder / file.name).exists():
                with suppress(FileNotFoundError):
                    shutil.copy2(file, copy)
