import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from referee.errors import BadInput
from referee.store.database import Database
from referee.store.folder import FILE_NAME
from referee.store.models import Base


def test_the_migrations_give_the_models(database):
    with database.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(database):
    with database.write() as session:
        session.execute(text("update alembic_version set version_num = '9999'"))
    with pytest.raises(BadInput, match="newer Pikk"):
        database.migrate()


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database, " * 100)
    with pytest.raises(BadInput, match="cannot be opened"):
        Database(tmp_path / FILE_NAME).migrate()
