"""Which folders open as a site, and who can read them."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import inspect

from referee.errors import BadInput
from referee.service.site import Site
from referee.store.backup import back_up
from referee.store.database import Database
from referee.store.moving import move_to_postgresql
from tests.running import pikk, refusal


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data/uploads").mkdir(parents=True)
    (tmp_path / "data/uploads" / ("a" * 64)).write_text("a team's only copy")
    return tmp_path / "data"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def without_tables(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")


def without_rows(file):
    with closing(Database(file)) as database:
        database.migrate()


def emptied_beside_its_log(file):
    file.touch()
    file.with_name(f"{file.name}-wal").write_text("the last changes")


LOSSES = {
    "missing": lambda file: None,
    "zero bytes": emptied_beside_its_log,
    "no tables": without_tables,
    "no rows": without_rows,
    "not a database": lambda file: file.write_text("something else" * 100),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_database_beside_uploads_is_refused_and_nothing_changes(data, tmp_path, loss):
    LOSSES[loss](data / "pikk.sqlite")
    before = contents(tmp_path)
    for opening in (
        lambda: Site(data),
        lambda: back_up(data, tmp_path / "copy", None),
        lambda: move_to_postgresql(data, "not used"),
    ):
        with pytest.raises(BadInput, match="from a backup"):
            opening()
        assert contents(tmp_path) == before


def test_every_command_refuses_an_empty_postgresql_beside_uploads(data, tmp_path, postgresql_url):
    (data / "database-is-postgresql").touch()
    before = contents(tmp_path)
    for command in (["reset-token"], ["backup", tmp_path / "copy"], ["serve", "--port", 0]):
        done = pikk(*command, "--data", data, env={"PIKK_DATABASE_URL": postgresql_url})
        assert "from a backup" in refusal(done)
    assert contents(tmp_path) == before
    with closing(Database(postgresql_url)) as database:
        assert inspect(database.engine).get_table_names() == []


def open_to_others(folder):
    return {path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077}


def test_a_folder_that_exists_becomes_private_and_so_does_its_backup(tmp_path):
    for folder in (data := tmp_path / "data", copy := tmp_path / "copy"):
        folder.mkdir(mode=0o755)
    Site(data).close()
    for path in (data, *data.iterdir()):
        path.chmod(0o755)
    with closing(Site(data)):
        back_up(data, copy, None)
        assert open_to_others(data) == open_to_others(copy) == set()


def test_a_folder_that_all_users_share_stays_open_and_the_site_in_it_does_not(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o1777)
    with closing(Site(shared)):
        assert open_to_others(shared) == {"shared"}


def test_a_moved_database_leaves_a_private_file(tmp_path, postgresql_url):
    Site(tmp_path).close()
    for path in (tmp_path, tmp_path / "pikk.sqlite"):
        path.chmod(0o755)
    _, kept = move_to_postgresql(tmp_path, postgresql_url)
    assert not open_to_others(tmp_path) & {tmp_path.name, kept.name}
