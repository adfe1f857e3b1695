"""Opens the database, brings its schema up to date, and hands out transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from referee.errors import BadInput


class Database:
    def __init__(self, place: Path | str) -> None:
        """A SQLite file, or a PostgreSQL URL."""
        on_file = isinstance(place, Path)
        self.engine = _sqlite(place) if isinstance(place, Path) else _postgresql(place)
        self._take_turn = "BEGIN IMMEDIATE" if on_file else "SELECT pg_advisory_xact_lock(1886088043)"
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
        except DBAPIError as error:
            raise _cannot_open(error) from None

    def holds_site(self) -> bool:
        try:
            with self.engine.connect() as connection:
                has_table = inspect(connection).has_table("site")
                return has_table and bool(connection.scalar(text("SELECT count(*) FROM site")))
        except DBAPIError as error:
            raise _cannot_open(error) from None

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Writers take turns, so what one has checked still holds when it commits."""
        with self._writer, Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.connection().exec_driver_sql(self._take_turn)
            yield session

    def close(self) -> None:
        self.engine.dispose()


def _cannot_open(error: DBAPIError) -> BadInput:
    return BadInput(f"The database cannot be opened: {str(error.orig).splitlines()[0]}.")


def _sqlite(file: Path) -> Engine:
    if not file.exists():
        file.touch(mode=0o600)  # it holds seeds, and SQLite gives its other files the same mode
    url = URL.create("sqlite", database=str(file))
    # An error's text may be logged, and its parameters may hold a seed.
    engine = create_engine(
        url, connect_args={"timeout": 30}, pool_size=8, max_overflow=-1, hide_parameters=True
    )
    event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # we say when a transaction begins
    for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "journal_size_limit=8000000"):
        connection.execute(f"PRAGMA {setting}")
    # Only some builds do this by default. Without it, old copies of a row outlast the erasure of a team.
    connection.execute("PRAGMA secure_delete=ON")


def _postgresql(given: str) -> Engine:
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.drivername not in ("postgresql", "postgres"):
        raise BadInput("PIKK_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={
            "connect_timeout": 5,
            "tcp_user_timeout": 15000,
            "keepalives_idle": 10,
            "client_encoding": "utf8",
        },
        pool_pre_ping=True,
        pool_size=8,
        max_overflow=40,
        hide_parameters=True,
    )
