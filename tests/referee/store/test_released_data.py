"""What a release has stored must open in every later one. Add a dump for each revision, and never edit one."""

import hashlib
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, text

from referee.game.records import Summary
from referee.ratings.standings import standings
from referee.ratings.tally import tally_of
from referee.service.ladders import organising as ladders
from referee.service.leagues import organising
from referee.store import database as store
from referee.store.folder import FILE_NAME, ON_POSTGRESQL
from tests.league_site import LeagueSite
from tests.running import eventually, pikk

SITE = Path(__file__).with_name("site-0001")
"""League 1 has forfeits by absence and a withdrawn bot, and 2 has forfeits among three players.
3 is a ladder's run, and 4 is paused after one of its four sets. A team's Python upload plays in both."""
EXPORTS = [
    "70bad35a578a8baf3cfc76c2c80d2b1e7720513b741aeed17933aeb93025791e",
    "83982c377c260311db56bc76ffa8d045630f36c1efa5c30b7dab2d1a9e1053e6",
    "e77a5590682a5f231a9a33585982f8d16ecf9a09d3b97df8f94a995b89ce0f1f",
    "e8645cea9dc890088ea6a5d489617ab8b8388eb453fb8bf4c1fdaeeb2e404b56",
]
TEAM_TOKEN = "pikk_b1bae8ca654e3e0d7afd582846677bc79b1cb712"

read_summary = msgspec.json.Decoder(Summary).decode


@pytest.fixture(params=["SQLite", pytest.param("PostgreSQL", marks=pytest.mark.slow)])
def stored(request, tmp_path):
    """The site's folder and database URL. The database is still at revision 0001."""
    folder = tmp_path / "data"
    shutil.copytree(SITE / "uploads", folder / "uploads")
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        database.executescript((SITE / "pikk.sql").read_text("utf-8"))
    if request.param == "SQLite":
        return folder, None
    url = request.getfixturevalue("postgresql_url")
    with closing(store.Database(folder / FILE_NAME)) as source, closing(store.Database(url)) as target:
        copy_at_revision_0001(source, target)
    (folder / FILE_NAME).unlink()
    (folder / ON_POSTGRESQL).touch()
    return folder, url


def copy_at_revision_0001(source, target):
    with source.engine.connect() as reading, target.engine.begin() as writing:
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", str(Path(store.__file__).with_name("migrations")))
        command.upgrade(config, "0001")
        (schema := MetaData()).reflect(writing, only=lambda name, _: name != "alembic_version")
        for table in schema.sorted_tables:
            rows = reading.execute(text(f"SELECT * FROM {table.name}")).mappings()
            writing.execute(table.insert(), [dict(row) for row in rows])
            if "id" in table.c:
                writing.execute(text(f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}"))


def test_stored_forfeits_and_withdrawals_are_counted_by_todays_rules(stored):
    with closing(LeagueSite(*stored)) as site:
        exports = [site.get(f"/api/v1/leagues/{league}/games.jsonl").data for league in range(1, 5)]
        assert [hashlib.sha256(export).hexdigest() for export in exports] == EXPORTS
        for league in (1, 2):
            at, games = f"/leagues/{league}", site.games(league)
            from_records = standings(tally_of(map(read_summary, exports[league - 1].splitlines()))).standings
            elo = {row.name: row.elo for row in from_records}
            rows = site.api(f"{at}/standings")["standings"]
            assert {row["name"]: row["forfeits"] for row in rows} == {"steady": 0, "bold": 0, "dying": 6}
            assert (
                {row["name"]: row["elo"] for row in rows}
                == elo
                == site.api(f"{at}/history")["history"][-1]["elo"]
            )
            faults = Counter(game["seats"][fault["seat"]] for game in games for fault in game["faults"])
            for name in elo:
                [showing] = [s for s in site.api(f"/bots/{name}/leagues")["items"] if s["league"] == league]
                assert showing["elo"] == elo[name]
                assert site.api(f"{at}/bots/{name}/statistics")["games"] == sum(
                    name in game["seats"] for game in games
                )
                assert len(site.api(f"{at}/bots/{name}/faults")["items"]) == faults[name]


def test_a_stored_paused_league_and_ladder_play_on(stored):
    with closing(LeagueSite(*stored)) as site:
        before = site.games(4)
        site.do(organising.resume, 4)
        assert site.play_out(4).seeds[0].seed == "final"
        assert (site.games(4)[:2], len({game["id"] for game in site.games(4)})) == (before, 8)
        run, stored_games = site.api("/leagues/3/standings"), len(site.games(3))
        assert site.api("/ladders/1/standings")["head_to_head"] == run["head_to_head"] != []
        site.do(ladders.set_running, 1, True)
        site.settle()
        table = site.api("/ladders/1/standings")
        assert (site.view(5).name, table["games"]) == ("Practice, run 2", stored_games + len(site.games(5)))
        assert [len(pool) for pool in table["pools"]] == [3]


def test_a_stored_upload_plays_on_in_its_container_but_not_while_it_is_damaged(base_image, stored, serve):
    folder, url = stored
    [upload] = (folder / "uploads").iterdir()
    whole = upload.read_bytes()
    upload.write_bytes(whole[:-20])
    site = serve("--workers", 1, env={"PIKK_DATABASE_URL": url} if url else {})
    assert site.get("/bots/upload", TEAM_TOKEN)["mine"]
    site.post("/leagues/4/resume")
    eventually(lambda: site.get("/leagues/4")["status"] != "running", 120)
    assert "the bot upload cannot play" in site.get("/leagues/4")["note"]
    upload.write_bytes(whole)
    site.post("/leagues/4/resume")
    site.post("/ladders/1/run")
    eventually(lambda: site.get("/ladders/1")["latest"] == 5, 120)
    assert [site.finished(league)["games_done"] for league in (4, 5)] == [8, 4]
    for league in (4, 5):
        assert not any(
            row["faults"] or row["forfeits"] for row in site.get(f"/leagues/{league}/standings")["standings"]
        )
    (folder / "games.jsonl").write_bytes(site.call("GET", "/leagues/4/games.jsonl").content)
    assert pikk("verify", folder / "games.jsonl", "--seed", "final").returncode == 0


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
    team = site.get("/teams")["items"][0]
    assert (team["roster"], team["members"]) == ({"Group": "A"}, [{"Group": "A"}])
    assert (site.get("/options")["title"], site.get("/ladders/1")["name"]) == ("Stored", "Ladder")
    assert (site.get("/leagues/2")["status"], site.get("/bots/a")["status"]) == ("open", "ready")
