import json
import time

import pytest
import requests

from tests.running import SHORT, eventually, free_port, games_alone, league, pikk, refusal
from tests.serving import ORGANISER


@pytest.fixture
def site(serve, postgresql_url, redis):
    return serve(env={"PIKK_DATABASE_URL": postgresql_url, "PIKK_BROKER_URL": redis.url})


class Contest:
    """A league of URL bots that is slow until it is told to finish."""

    def __init__(self, site, mock_bot):
        self.site, self.pace = site, 0
        self.bots = {
            name: mock_bot(lambda call: time.sleep(self.pace), keep_calls=False, concurrency=2)
            for name in "ab"
        }
        for name, bot in self.bots.items():
            site.bot(name, url=bot.url)
        self.pace = 0.01
        self.id = site.league(["a", "b"], sets=60, seed="s", deadline_ms=2000)

    def games_done(self):
        answer = self.site.call("GET", f"/leagues/{self.id}")
        return answer.json()["games_done"] if answer.ok else 0

    def goes_on(self):
        before = eventually(lambda: self.games_done() + 1) - 1
        eventually(lambda: self.games_done() > before + 4, 60)

    def ends_as_on_one_machine(self, out):
        self.pace = 0
        self.site.finished(self.id)
        games = [
            *map(json.loads, self.site.call("GET", f"/leagues/{self.id}/games.jsonl").content.splitlines())
        ]
        assert max(bot.most_open for bot in self.bots.values()) == 2
        entries = [f"{name}={bot.url}" for name, bot in self.bots.items()]
        at_home = league(out, *entries, "--sets", 60, "--seed", "s", "--deadline-ms", 2000, *SHORT)
        assert (len(games), games_alone(games)) == (120, games_alone(at_home))


def test_play_outlasts_a_change_of_workers_and_restarts_of_redis_and_postgresql(
    site, mock_bot, start_worker, redis, postgresql, tmp_path
):
    contest = Contest(site, mock_bot)
    time.sleep(1)
    assert contest.games_done() == 0  # the site itself plays nothing
    first = start_worker(slots=2)
    contest.goes_on()
    first.terminate()
    start_worker(), start_worker()
    contest.goes_on()
    for server in (redis, postgresql):
        server.stop()
        time.sleep(2)
        server.start()
        contest.goes_on()
    contest.ends_as_on_one_machine(tmp_path / "out")


def test_a_worker_that_is_cut_off_stops_calling_bots_and_plays_again_when_it_is_back(
    site, mock_bot, start_worker, cable, tmp_path
):
    start_worker(f"redis://127.0.0.1:{cable.port}/0", slots=2)
    contest = Contest(site, mock_bot)
    contest.goes_on()
    contest.pace = 0.3  # the sets in play now outlast the worker's lease
    time.sleep(1)
    cable.plugged.clear()
    spare = start_worker(slots=2)
    eventually(
        lambda: (
            [worker["batches"] for worker in site.get("/workers")["workers"]] in ([1], [2])
            and site.get("/workers")["counts"].get("cut_short")
        )
    )
    contest.pace = 0.01
    contest.goes_on()
    cable.plugged.set()
    spare.terminate()
    assert spare.wait(30) == 0
    contest.goes_on()
    site.kill()
    site.start()
    contest.goes_on()
    contest.ends_as_on_one_machine(tmp_path / "out")


def test_one_command_moves_a_site_to_postgresql_and_its_backup_opens_on_sqlite(
    serve, postgresql_url, mock_bot, tmp_path
):
    site, env = serve(), {"PIKK_DATABASE_URL": postgresql_url}
    team = site.team("Árvíztűrő")
    for name in "ab":
        site.bot(name, url=mock_bot().url)
    site.finished(first := site.league(["a", "b"], sets=2))

    def contents(served):
        return [
            served.call("GET", f"/leagues/{first}/{part}").content
            for part in ("games.jsonl", "standings", "standings.csv")
        ]

    before = contents(site)
    assert "Another pikk serve" in refusal(pikk("move-database", "--data", site.data, env=env))
    site.stop()
    assert "move-database first" in refusal(pikk("serve", "--port", 0, "--data", site.data, env=env))
    assert pikk("move-database", "--data", site.data, env=env).returncode == 0
    assert "set PIKK_DATABASE_URL" in refusal(pikk("serve", "--port", 0, "--data", site.data))

    moved = serve(env=env)
    assert (contents(moved), moved.get("/me", team)["name"]) == (before, "Árvíztűrő")
    moved.finished(moved.league(["a", "b"]))
    for page in (
        "/",
        "/bots",
        "/bots/a",
        f"/leagues/{first}",
        f"/leagues/{first}/games",
        "/team",
        "/workers",
    ):
        assert requests.get(moved.url + page, headers={"Authorization": f"Bearer {ORGANISER}"}).ok, page
    assert pikk("backup", tmp_path / "copy", "--data", site.data, env=env).returncode == 0
    assert contents(serve(data=tmp_path / "copy")) == before


def test_a_broker_that_is_not_there_is_refused_without_its_password(tmp_path):
    message = refusal(
        pikk(
            "worker",
            "--cache",
            tmp_path,
            env={"PIKK_BROKER_URL": f"redis://:hunter2@127.0.0.1:{free_port()}/0"},
        )
    )
    assert ("Cannot use the Redis server" in message, "hunter2" in message) == (True, False)


def test_a_worker_that_loses_its_network_for_a_moment_blames_no_url_bot(
    site, mock_bot, start_worker, cable, tmp_path
):
    start_worker(f"redis://127.0.0.1:{cable.port}/0", slots=2)
    contest = Contest(site, mock_bot)
    contest.goes_on()
    cable.plugged.clear()
    contest.bots["a"].stop()
    time.sleep(3)
    contest.bots["a"].start()
    cable.plugged.set()
    contest.ends_as_on_one_machine(tmp_path / "out")
