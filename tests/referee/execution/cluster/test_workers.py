import json
import re
import ssl
import subprocess
import sysconfig

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from referee.execution.cluster.broker import open_celery
from referee.service.monitoring import new_worker_token
from referee.service.site import Site
from tests.containers import docker
from tests.running import ROOT, eventually
from tests.serving import ORGANISER


@pytest.fixture
def images_removed(tmp_path):
    yield
    for upload in (tmp_path / "data/uploads").iterdir():
        for image in set(docker("images", "-q", "--filter", f"label=pikk.upload={upload.name}").split()):
            docker("rmi", image)


@pytest.fixture
def contained_worker(base_image, redis):
    """A worker in a container of its own, which has none of the site's files."""
    containers, volumes = [], []

    def start(name):
        volumes.append(docker("volume", "create"))
        libraries = sysconfig.get_path("purelib")
        settings = {
            "PYTHONPATH": "/pikk:/libraries",
            "PIKK_BROKER_URL": redis.url,
            "PIKK_BASE_IMAGE": base_image,
            "PIKK_SOCKET_DIR": "/sockets",
            "PIKK_SOCKET_VOLUME": volumes[-1],
        }
        mounts = [
            f"{ROOT / package}:/pikk/{package}:ro" for package in ("referee", "protocol", "sample_bots")
        ]
        mounts += [
            f"{libraries}:/libraries:ro",
            f"{volumes[-1]}:/sockets",
            "/var/run/docker.sock:/var/run/docker.sock",
        ]
        options = [f"--env={key}={value}" for key, value in settings.items()] + [
            f"--volume={mount}" for mount in mounts
        ]
        command = ["python3", "-m", "referee", "worker", "--workers", 1, "--cache", f"/tmp/{volumes[-1]}"]
        containers.append(
            docker(
                "run", "-d", "--init", "--network=host", f"--hostname={name}", *options, base_image, *command
            )
        )

    yield start
    docker("stop", "-t", 60, *containers)
    for container in containers:
        subprocess.run(["docker", "logs", container])  # shown if the test failed
    docker("rm", *containers)
    docker("volume", "rm", *volumes)


def test_workers_in_containers_fetch_an_upload_play_it_and_pass_on_its_log(
    images_removed, serve, redis, contained_worker, bot_image, mock_bot, tmp_path
):
    for name in ("left", "right"):
        contained_worker(name)
    site = serve(env={"PIKK_BROKER_URL": redis.url})
    image = bot_image("serve(lambda call: print('target', call.body['rules']['target']))")
    site.bot("a", image=image)
    site.bot("b", url=mock_bot(concurrency=2, keep_calls=False).url)
    eventually(lambda: len(site.get("/workers")["workers"]) == 2)
    league = site.league(["a", "b"], sets=6, rules={"players": 2, "max_hands": 2, "target": 777})
    site.finished(league)
    assert [
        (row["games"], row["faults"]) for row in site.get(f"/leagues/{league}/standings")["standings"]
    ] == [(12, 0)] * 2
    workers = site.get("/workers")["workers"]
    assert [(worker["name"], worker["sets"] > 0) for worker in workers] == [
        ("left-1", True),
        ("right-1", True),
    ]
    assert "target 777" in site.get("/bots/a/log")["log"]


def test_a_worker_token_fetches_uploads_and_nothing_else(serve):
    site = serve()
    stored = Site(site.data)
    token = new_worker_token(stored)
    stored.close()
    (site.data / "uploads" / (name := "0" * 64)).write_bytes(b"a bot")

    def fetch(token, name=name):
        return requests.get(f"{site.url}/worker/uploads/{name}", headers={"Pikk-Worker-Token": token})

    assert fetch(token).content == b"a bot"
    assert [
        fetch(site.team("One")).status_code,
        fetch("").status_code,
        fetch(token, "pikk.sqlite").status_code,
    ] == [401, 401, 404]
    assert {site.call("GET", path, token=token).status_code for path in ("/me", "/teams", "/workers")} == {
        401
    }
    assert (
        requests.get(f"{site.url}/metrics", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    )
    assert requests.get(f"{site.url}/sign-in/{token}").status_code == 401


def test_the_organiser_sees_workers_and_metrics_and_the_log_is_json(serve, mock_bot):
    site = serve("--workers", 3)
    for name in "ab":
        site.bot(name, url=mock_bot().url)
    site.finished(site.league(["a", "b"], sets=2))
    assert {requests.get(site.url + path).status_code for path in ("/workers", "/metrics")} == {401}
    with requests.Session() as browser:
        browser.get(site.sign_in_link)
        page = browser.get(f"{site.url}/workers").text
        assert "This machine" in page
        made = browser.post(
            f"{site.url}/workers", {"csrf_token": re.search(r'name="csrf_token" value="(.*?)"', page)[1]}
        )
    token = re.search(r"pikk_\w{40}", made.text)[0]
    text = requests.get(f"{site.url}/metrics", headers={"Authorization": f"Bearer {token}"}).text
    values = {
        sample.name: sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert (values["pikk_sets_total"], values["pikk_slots"]) == (2, 3)
    assert site.call("GET", "/teams", token=token).status_code == 401
    site.stop()
    lines = [json.loads(line) for line in site.errors().splitlines()]
    assert {"message": "A league has finished", "league": 1, "games": 4}.items() <= lines[-1].items()
    assert ORGANISER not in site.errors()


@pytest.mark.parametrize("url", ["rediss://localhost/0", "rediss://localhost/0?ssl_ca_certs=ca.pem"])
def test_celery_checks_the_certificate_of_redis(url):
    assert open_celery(url).connection_for_write().ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED
