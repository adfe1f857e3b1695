import subprocess

from tests.containers import docker
from tests.running import eventually

RAISER = b"""
def bid(decision):
    assert decision.rules.target != 77, "far from the site"
    return 3
def play(decision): return decision.legal[0]
"""


def test_a_traceback_on_a_worker_reaches_its_team(serve, redis, start_worker, base_image, tmp_path):
    site = serve(env={"PIKK_BROKER_URL": redis.url})
    start_worker()
    team = site.team("Raisers")
    site.call("POST", "/bots", token=team, params={"name": "raiser"}, data=RAISER)
    try:
        assert (
            eventually(lambda: (bot := site.get("/bots/raiser"))["status"] != "checking" and bot, 240)[
                "reason"
            ]
            is None
        )
        rules = {"players": 2, "target": 77, "max_hands": 1}
        site.finished(site.league(["raiser"], samples=["random"], rules=rules, deadline_ms=5000))
        reports = eventually(lambda: site.get("/bots/raiser/log", team).get("faults"))
    finally:
        [upload] = (tmp_path / "data/uploads").iterdir()
        images = docker("images", "-q", "--filter", f"label=pikk.upload={upload.name}").split()
        subprocess.run(["docker", "rmi", "--force", *images], capture_output=True)
    assert [report["output"].splitlines()[-1] for report in reports] == [
        "AssertionError: far from the site"
    ] * 2
    assert list((tmp_path / "cache").rglob("*.faults"))
