import pytest

from referee.store.database import Database


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def place(request, tmp_path):
    return (
        tmp_path / "pikk.sqlite" if request.param == "SQLite" else request.getfixturevalue("postgresql_url")
    )


@pytest.fixture
def database(place):
    opened = Database(place)
    opened.migrate()
    yield opened
    opened.close()
