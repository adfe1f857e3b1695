"""Copies a whole site from one database to another."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError

from referee.errors import BadInput
from referee.store.database import Database
from referee.store.folder import FILE_NAME, ON_POSTGRESQL, check_database, sole_use
from referee.store.models import Base


def copy_rows(source: Database, target: Database) -> int:
    """All or nothing, into an empty database. A PostgreSQL source is read as it stood at one moment."""
    from_postgresql = source.engine.name == "postgresql"
    options = {"isolation_level": "REPEATABLE READ"} if from_postgresql else {}
    copied = 0
    target.migrate()
    try:
        with source.engine.connect().execution_options(**options) as reading, target.write() as session:
            writing = session.connection()
            for table in Base.metadata.sorted_tables:
                if writing.scalar(select(func.count()).select_from(table)):
                    raise BadInput("The database to copy into already holds a site: give an empty one.")
                everything = select(table).order_by(*table.primary_key).execution_options(yield_per=1000)
                for rows in reading.execute(everything).mappings().partitions():
                    writing.execute(table.insert(), [dict(row) for row in rows])
                    copied += len(rows)
                if target.engine.name == "postgresql" and "id" in table.c:
                    name = table.name
                    writing.execute(
                        text(f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), max(id)) FROM {name}")
                    )
    except DBAPIError as error:
        raise BadInput(
            f"The copy failed, and nothing was changed: {str(error.orig).splitlines()[0]}."
        ) from None
    return copied


def move_to_postgresql(folder: Path, url: str) -> tuple[int, Path]:
    """The number of rows, and the new name of the SQLite file."""
    file = folder / FILE_NAME
    if (folder / ON_POSTGRESQL).exists() and not file.exists():
        raise BadInput(f"{folder} holds no {FILE_NAME} to move: its site is already on PostgreSQL.")
    check_database(folder, None)
    with sole_use(folder):
        with closing(Database(file)) as source, closing(Database(url)) as target:
            source.migrate()
            rows = copy_rows(source, target)
        (folder / ON_POSTGRESQL).touch()
        return rows, file.replace(folder / f"{FILE_NAME}.before-move")
