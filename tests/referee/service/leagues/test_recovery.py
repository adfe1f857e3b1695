import json
import random
import sqlite3
import time
from contextlib import closing

from tests.running import SHORT, eventually, games_alone, league, pikk, refusal
from tests.serving import ORGANISER


def exported(site, league_id):
    return [
        json.loads(line)
        for line in site.call("GET", f"/leagues/{league_id}/games.jsonl").content.splitlines()
    ]


def test_after_any_stop_the_league_goes_on_to_the_games_of_the_command_line(serve, mock_bot, tmp_path):
    site = serve()
    pace = [0.002]
    bots = {name: mock_bot(lambda call: time.sleep(pace[0]), keep_calls=False).url for name in "abc"}
    for name, url in bots.items():
        site.bot(name, url=url)
    league_id = site.league(list(bots), sets=12, seed="s", deadline_ms=5000)
    chance = random.Random(1)
    for stop in (site.kill, site.kill, site.stop):
        before = site.get(f"/leagues/{league_id}")["games_done"]
        eventually(lambda before=before: site.get(f"/leagues/{league_id}")["games_done"] > before, 20)
        time.sleep(chance.random() / 2)
        assert stop() in (None, 0)
        site.start()
    pace[0] = 0
    assert site.finished(league_id)["games_done"] == 72
    games = exported(site, league_id)
    entries = [f"{name}={url}" for name, url in bots.items()]
    at_home = league(tmp_path / "out", *entries, "--sets", 12, "--seed", "s", "--deadline-ms", 5000, *SHORT)
    assert (len(games), games_alone(games)) == (72, games_alone(at_home))
    assert site.get(f"/leagues/{league_id}/bots/a/statistics")["games"] == 48


def test_a_backup_of_a_running_site_restores_and_finishes_the_league(serve, mock_bot, tmp_path):
    site = serve()
    team = site.team("One")
    pace = [0.002]
    for name in "ab":
        site.bot(name, url=mock_bot(lambda call: time.sleep(pace[0]), keep_calls=False).url)
    league_id = site.league(["a", "b"], sets=30, deadline_ms=5000)
    early = eventually(lambda: exported(site, league_id))
    assert pikk("backup", tmp_path / "copy", "--data", site.data).returncode == 0
    assert "not empty" in refusal(pikk("backup", tmp_path / "copy", "--data", site.data))
    site.kill()
    pace[0] = 0
    restored = serve(data=tmp_path / "copy")
    restored.finished(league_id)
    games = exported(restored, league_id)
    assert (games[: len(early)], len(games_alone(games)), len(games)) == (early, 60, 60)
    assert restored.get("/me", team)["name"] == "One"


def test_a_version_that_was_being_checked_is_checked_after_a_restart(serve):
    site = serve()
    site.post("/bots", {"name": "a", "sample": "random"})
    assert site.stop() == 0
    site.start()
    assert site.verdict("a")["status"] == "ready"


def test_there_is_no_default_secret_and_tokens_are_stored_hashed(serve):
    site = serve(env={"PIKK_ADMIN_TOKEN": ""})
    token = site.process.stdout.readline().split()[-1]
    assert site.url.startswith("http://127.0.0.1:")
    assert site.call("GET", "/teams", token=ORGANISER).status_code == 401
    team = site.post("/teams", {"name": "One"}, token)["token"]
    with closing(sqlite3.connect(site.data / "pikk.sqlite")) as database:
        dump = "".join(database.iterdump())
    assert not any(secret in dump for secret in (token, team, site.sign_in_link.rpartition("/")[2]))

    new = pikk("reset-token", "--data", site.data).stdout.strip()
    assert [site.call("GET", "/teams", token=t).status_code for t in (token, new)] == [401, 200]


def test_one_folder_has_one_server(serve):
    assert "Another pikk serve" in refusal(pikk("serve", "--port", 0, "--data", serve().data))
