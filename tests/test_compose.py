"""The whole platform from docker-compose.yml, and the sample bots from their Dockerfile."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from secrets import token_hex

import pytest
import requests
import yaml

from tests.containers import docker, inspect
from tests.images import copy_checkout, sample_images
from tests.running import ROOT, eventually, free_port, need, pikk
from tests.serving import ORGANISER, Served

pytestmark = pytest.mark.timeout(400)


class Composed(Served):
    """The API's client, for a site that Compose runs."""

    def __init__(self, checkout, **settings):
        plugin = subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
        need(plugin or shutil.which("docker-compose"), "Docker Compose")
        self.project = f"pikk-test-{token_hex(4)}"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._checkout = checkout
        self._command = [*(["docker", "compose"] if plugin else ["docker-compose"]), "-p", self.project]
        self._env = {
            "PIKK_PORT": str(self.port),
            "PIKK_BIND": "",
            "PIKK_PROXY": "",
            "PIKK_ADMIN_TOKEN": ORGANISER,
            "PIKK_BOT_MEMORY_MB": "200",
            "PIKK_MEMORY_BUDGET_MB": "",
            "PIKK_SERVE_OPTIONS": "--behind-proxy --workers 1",
            "PIKK_CLUSTER_PASSWORD": "",
            "PIKK_REDIS_PASSWORD": "",
            "PIKK_REDIS_BIND": "",
            "PIKK_REDIS_PORT": "",
        } | settings

    def compose(self, *arguments):
        done = subprocess.run(
            [*self._command, *arguments],
            cwd=self._checkout,
            env=os.environ | self._env,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def up(self):
        self.compose("up", "-d")
        self.container = self.compose("ps", "-q")
        eventually(self._healthy)

    def _healthy(self):
        details = inspect(self.container)
        assert details["RestartCount"] == 0, self.compose("logs")
        return details["State"]["Health"]["Status"] == "healthy"


def labelled(label):
    return docker("ps", "-aq", "--filter", f"label=pikk.site={label}").split()


@pytest.fixture(scope="module")
def built(base_image, tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    site = Composed(checkout)
    try:
        with ThreadPoolExecutor(1) as thread:
            server = thread.submit(site.compose, "build", "--force-rm")
            with sample_images(checkout, base_image, "heuristic", "random") as images:
                server.result()
                yield site, images
    finally:
        site.compose("down", "--volumes", "--rmi", "local")


@pytest.fixture
def site(built):
    site, _ = built
    site.up()
    script = (
        "from pathlib import Path; from referee.service.site import Site; print(Site(Path('/data')).label)"
    )
    site.label = docker("exec", site.container, "python3", "-c", script)
    yield site
    site.compose("down")
    if loaded := docker("images", "-q", "--filter", f"label=pikk.image-of={site.label}").split():
        docker("rmi", *loaded)


def cluster_services(**settings):
    passwords = {"PIKK_CLUSTER_PASSWORD": "for-postgresql", "PIKK_REDIS_PASSWORD": "for-redis"}
    site = Composed(ROOT, **passwords | settings)
    return yaml.safe_load(site.compose("--profile", "cluster", "config"))["services"]


def test_the_site_locks_the_same_cores_as_the_referees_outside_it(site):
    inside = docker("exec", site.container, "sh", "-c", 'stat -c %d:%i "$PIKK_CORES_DIR"')
    outside = Path("/sys/devices/system/cpu").stat()
    assert inside == f"{outside.st_dev}:{outside.st_ino}"


def test_the_socket_of_the_engine_comes_from_a_variable():
    for given, mounted in [("", "/var/run/docker.sock"), ("/run/user/7/docker.sock",) * 2]:
        services = cluster_services(PIKK_DOCKER_SOCKET=given)
        for name in ("pikk", "worker"):
            # Compose 1 prints a mount as text, and later versions as a table.
            mounts = [
                mount.split(":")[:2] if isinstance(mount, str) else [mount["source"], mount["target"]]
                for mount in services[name]["volumes"]
            ]
            assert [mounted, "/var/run/docker.sock"] in mounts


def published_on(service):
    """Compose 1 writes a port as text, and later versions as a mapping."""
    return [p.split(":")[0] if isinstance(p, str) else p["host_ip"] for p in service.get("ports", [])]


@pytest.mark.slow
def test_the_site_and_redis_each_have_their_own_address_and_the_databases_their_own_password():
    services = cluster_services(PIKK_BIND="0.0.0.0", PIKK_PROXY="172.18.0.1")
    assert {name: published_on(service) for name, service in services.items()} == {
        "pikk": ["0.0.0.0"],
        "redis": ["127.0.0.1"],
        "postgresql": [],
        "worker": [],
    }

    def given(secret):
        return {name for name, service in services.items() if secret in str(service)}

    assert given("for-postgresql") == {"pikk", "postgresql"}
    assert given("for-redis") == {"pikk", "worker", "redis"}
    assert given(ORGANISER) == {"pikk"}
    assert services["pikk"]["environment"]["PIKK_PROXY"] == "172.18.0.1"

    services = cluster_services(PIKK_REDIS_BIND="10.0.0.5")
    assert (published_on(services["pikk"]), published_on(services["redis"])) == (["127.0.0.1"], ["10.0.0.5"])


@pytest.mark.parametrize("redis_password", ["", "one", "two"])
def test_the_site_starts_only_if_redis_has_a_password_of_its_own(tmp_path, redis_password):
    (tmp_path / "pikk").write_text('#!/bin/sh\necho "$PIKK_DATABASE_URL" "$PIKK_BROKER_URL"\n')
    (tmp_path / "pikk").chmod(0o755)
    entrypoint = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["pikk"]["entrypoint"]
    env = {
        "PATH": f"{tmp_path}:{os.defpath}",
        "PIKK_CLUSTER_PASSWORD": "one",
        "PIKK_REDIS_PASSWORD": redis_password,
    }
    done = subprocess.run(
        [part.replace("$$", "$") for part in entrypoint], env=env, capture_output=True, text=True
    )
    if redis_password == "two":
        assert done.stdout.split() == ["postgresql://pikk:one@postgresql/pikk", "redis://:two@redis:6379/0"]
    else:
        assert (done.returncode, done.stdout, "set PIKK_REDIS_PASSWORD" in done.stderr) == (1, "", True)


def test_a_contest_is_played_under_compose_and_outlives_down_and_up(site, built):
    assert docker("port", site.container) == f"{site.port}/tcp -> 127.0.0.1:{site.port}"
    [link] = re.findall(r"sign-in link: (\S+)", site.compose("logs", "--no-color"))
    welcome = requests.get(link, headers={"X-Forwarded-Proto": "https"}, allow_redirects=False, timeout=60)
    assert "Secure" in welcome.headers["Set-Cookie"]

    def submit(name):
        options = ["--name", name, "--server", site.url, "--token", site.team(f"Team {name}")]
        done = pikk("submit", f"docker:{built[1][name]}", *options)
        assert done.returncode == 0, done.stderr + site.compose("logs")

    with ThreadPoolExecutor() as threads:
        list(threads.map(submit, built[1]))

    # The site itself is the one server on the container's localhost, and being no bot, it fails at once.
    site.post("/bots", {"name": "local", "url": f"http://localhost:{site.port}/"})
    assert "use host.docker.internal" in site.verdict("local")["reason"]
    assert "host.docker.internal" in docker("exec", site.container, "cat", "/etc/hosts")

    league = site.league(
        ["heuristic", "random"], sets=3, seed="compose-q7Rk2vX9mTz4Lw8bN1cYh6Pd", deadline_ms=10_000
    )
    site.finished(league)

    def results():
        games = site.call("GET", f"/leagues/{league}/games.jsonl")
        return site.get(f"/leagues/{league}/standings")["standings"], games.text.splitlines()

    standings, games = results()
    assert [(row["name"], row["games"], row["faults"]) for row in standings] == [
        ("heuristic", 6, 0),
        ("random", 6, 0),
    ]
    assert len(games) == 6

    # The site goes down in the middle of another league, so that it has containers to remove.
    eventually(lambda: not labelled(site.label))
    endless = site.league(["heuristic", "random"], sets=5000, deadline_ms=10_000)
    played = eventually(lambda: site.get(f"/leagues/{endless}")["games_done"])
    limits = docker("inspect", "--format", "{{.HostConfig.Memory}}", *labelled(site.label)).split()
    assert str(200 * 2**20) in limits
    site.compose("down")
    assert labelled(site.label) == []

    site.up()
    assert results() == (standings, games)
    kept = site.get(f"/leagues/{endless}")["games_done"]
    assert kept >= played
    eventually(lambda: site.get(f"/leagues/{endless}")["games_done"] > kept)
    output = site.compose("logs", "--no-color")
    assert "Traceback" not in output, output


def test_a_sample_image_serves_under_plain_docker_run(built):
    container = docker("run", "-d", "-p", "127.0.0.1::8080", built[1]["random"])
    try:
        eventually(lambda: "listening" in docker("logs", container))
        assert (
            requests.get(f"http://{docker('port', container, 8080)}/", timeout=60).json()["name"] == "random"
        )
        files = docker("exec", container, "find", "/bot", "-maxdepth", 3).split()
        assert any(re.fullmatch(r"/bot/sample_bots/__pycache__/kit\..*pyc", file) for file in files)
        assert "/bot/referee" not in files
    finally:
        docker("rm", "-f", container)
