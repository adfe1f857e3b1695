"""What a release has stored must open in every later one. Add a dump for each revision, and never edit one."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.running import pikk


@pytest.mark.parametrize("kind", ["SQLite", "PostgreSQL"])
def test_a_site_of_revision_0001_opens_whole(serve, tmp_path, request, kind):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/pikk.sqlite")) as database:
        database.executescript(Path(__file__).with_name("revision-0001.sql").read_text("utf-8"))
    env = {"PIKK_DATABASE_URL": request.getfixturevalue("postgresql_url")} if kind == "PostgreSQL" else {}
    if env:
        assert pikk("move-database", "--data", tmp_path / "data", env=env).returncode == 0
    site = serve(env=env)

    games = site.call("GET", "/leagues/1/games.jsonl").content
    assert (
        hashlib.sha256(games).hexdigest()
        == "091888308bf3383db657653f8bad9b3143b5cb58365ba446cb15422027c61c03"
    )
    rows = site.get("/leagues/1/standings")["standings"]
    assert [(row["name"], row["wins"], row["faults"]) for row in rows] == [("a", 4, 0), ("b", 0, 1)]
    assert site.get("/leagues/1/bots/b/statistics")["faults"] == {"malformed": 1}
    assert len(site.get("/leagues/1/history")["history"]) == 2
    assert site.get("/me", "pikk_477e66a5a9561466139db876c3c6cb1a1746011b")["name"] == "Árvíztűrő"
    assert site.get("/teams")["items"][0]["roster"] == {"Group": "A"}
    assert (site.get("/options")["title"], site.get("/ladders/1")["name"]) == ("Stored", "Ladder")
    assert (site.get("/leagues/2")["status"], site.get("/bots/a")["status"]) == ("open", "ready")
