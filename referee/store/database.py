"""Opens the database, brings its schema up to date, and hands out transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, create_engine, event
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from referee.errors import BadInput

FILE_NAME = "pikk.sqlite"


class Database:
    def __init__(self, folder: Path) -> None:
        url = URL.create("sqlite", database=str(folder / FILE_NAME))
        self.engine = create_engine(url, connect_args={"timeout": 30}, pool_size=8, max_overflow=-1)
        event.listen(self.engine, "connect", _set_up_sqlite)
        # SQLite's own wait for the write lock sleeps and polls, which a queue of writers here avoids.
        self._writer = threading.Lock()

    def migrate(self) -> None:
        config = Config()
        config.set_main_option(
            "script_location", str(Path(__file__).parent / "migrations").replace("%", "%%")
        )
        try:
            with self.write() as session:
                config.attributes["connection"] = session.connection()
                command.upgrade(config, "head")
        except CommandError as error:
            raise BadInput(
                f"The database was written by a newer Pikk, so upgrade this one ({error})."
            ) from None
        except DatabaseError as error:
            raise BadInput(f"The database cannot be opened: {str(error.orig).strip()}.") from None

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Writers take turns, so what one has checked still holds when it commits."""
        with self._writer, Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

    def close(self) -> None:
        self.engine.dispose()


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # we say when a transaction begins
    for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "journal_size_limit=8000000"):
        connection.execute(f"PRAGMA {setting}")
