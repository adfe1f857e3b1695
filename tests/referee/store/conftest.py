import pytest

from referee.store.database import Database


@pytest.fixture
def database(tmp_path):
    opened = Database(tmp_path)
    opened.migrate()
    yield opened
    opened.close()
