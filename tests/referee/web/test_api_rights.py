from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import requests

from tests.mock_bot import MockBot, http
from tests.referee.web.api_site import operations, refused, send, shared_site  # noqa: F401
from tests.running import eventually
from tests.serving import ORGANISER

pytestmark = pytest.mark.slow

ANYWHERE = {"league": 1, "ladder": 1, "name": "x", "game": "x"}
WRITES_OF_A_TEAM = {
    "/bots",
    "/challenges",
    "/bots/{name}",
    "/bots/{name}/check",
    "/teams/{name}/token",
    "/leagues/{league}/entries",
    "/leagues/{league}/entries/{name}",
}


@pytest.fixture(scope="module")
def rival(site):
    return site.team("Rival")


@pytest.fixture(scope="module")
def contest(site):
    """A team with secrets, in a hidden league, a paused one and a ladder."""

    def one_fault_a_game(call):
        return http({}) if armed and call.endpoint == "bid" and call.body["hand_number"] == 1 else None

    armed = False
    good, bad = MockBot(one_fault_a_game), MockBot(protocol=99)
    owner = site.team("Owner")
    site.call("PATCH", "/options", {"allowed_hosts": ["127.0.0.1"]})
    site.post("/bots", {"name": "broken", "url": f"{bad.url}/private-path"}, owner)
    site.bot("remote", owner, url=f"{good.url}/private-path?token=private-query")
    site.bot("hosted", owner, sample="random")
    armed = True
    hidden = site.finished(
        site.league(["remote", "hosted"], hidden=True, seed="private-seed-1-f93kq0zx7vb2m4wd8hj")
    )["id"]
    ladder = site.post("/ladders", {"name": "Practice", "sets": 1, "rules": {"max_hands": 1}})["id"]
    site.finished(eventually(lambda: site.get(f"/ladders/{ladder}")["latest"]))
    paused = site.league(["remote", "hosted"], sets=100_000, seed="private-seed-2-f93kq0zx7vb2m4wd8hj")
    eventually(lambda: site.get(f"/leagues/{paused}/bots/remote/faults")["items"])
    site.post(f"/leagues/{paused}/pause")
    (site.data / "logs").mkdir(exist_ok=True)
    for log in (site.data / "logs").iterdir():
        with log.open("a") as file:
            file.write("private-log\n")
    reason = site.verdict("broken")["reason"]
    yield SimpleNamespace(owner=owner, hidden=hidden, paused=paused, ladder=ladder, reason=reason)
    good.stop()
    bad.stop()


def read_everything(site, contest, token):
    paths = set()
    routes = [path for method, path, _ in operations(site) if method == "GET"]
    for league in (contest.hidden, contest.paused):
        game = site.get(f"/leagues/{league}/sets")["items"][0]["games"][0]["id"]
        for name in ("remote", "hosted", "broken"):
            paths |= {
                path.format(league=league, ladder=contest.ladder, name=name, game=game) for path in routes
            }
    return {path: site.call("GET", path, token=token) for path in paths}


def secrets_read(site, contest, token):
    secrets = {
        "seed": "private-seed",
        "token": "pikk_",
        "organiser's token": ORGANISER,
        "log": "private-log",
        "reason": contest.reason[-40:],
        "host": "127.0.0.1",
        "path": "private-path",
        "query": "private-query",
    }
    texts = [
        reply.content.decode(errors="replace") for reply in read_everything(site, contest, token).values()
    ]
    return {kind for kind, secret in secrets.items() if any(secret in text for text in texts)}


def test_every_write_but_joining_refuses_a_visitor_before_it_reads_the_body(site):
    writes = [(method, path) for method, path, _ in operations(site) if method != "GET" and path != "/join"]
    assert len(writes) > 15
    for method, path in writes:
        for token in (None, "made-up"):
            reply = send(site, method, path.format(**ANYWHERE), "not JSON", token)
            refused(reply, 401)
            assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_every_route_of_the_organiser_refuses_a_team_before_it_reads_the_body(site, rival):
    open_to_teams = set()
    for method, path, operation in operations(site):
        if operation["x-who"] == "organiser":
            refused(send(site, method, path.format(**ANYWHERE), "not JSON", rival), 403)
        elif method != "GET":
            open_to_teams.add(path)
    assert open_to_teams == WRITES_OF_A_TEAM | {"/join"}


def test_a_team_cannot_act_for_another(site, contest, rival):
    league = site.league(["hosted"], closes_at=(datetime.now(UTC) + timedelta(days=1)).isoformat())
    for method, path, body in [
        ("POST", "/bots", {"name": "hosted", "sample": "random"}),
        ("POST", "/bots", {"name": "gift", "sample": "random", "team": "Owner"}),
        ("POST", "/teams/Owner/token", None),
        ("POST", f"/leagues/{league}/entries", {"bot": "remote"}),
        ("DELETE", f"/leagues/{league}/entries/hosted", None),
    ]:
        refused(site.call(method, path, body, rival), 403)


def test_a_team_reads_its_own_log_reason_and_address_but_no_seed_or_token(site, contest):
    assert secrets_read(site, contest, contest.owner) == {"log", "reason", "host", "path"}


def test_no_secret_reaches_a_visitor_or_another_team(site, contest, rival):
    assert secrets_read(site, contest, None) == set()
    assert secrets_read(site, contest, rival) == set()


def test_a_hidden_league_gives_no_result_and_no_seed_until_it_is_revealed(site, contest):
    path = f"/leagues/{contest.hidden}"
    replies = read_everything(site, contest, contest.owner)
    results = [
        reply for asked, reply in replies.items() if asked.startswith(f"{path}/") and "/marks." not in asked
    ]
    assert len(results) > 8
    for reply in results:
        assert "hidden" in refused(reply, 403)
    assert contest.hidden not in [
        showing["league"] for showing in replies["/bots/remote/leagues"].json()["items"]
    ]
    assert site.get(f"{path}/standings")["league"]["seed"] is None
    site.post(f"{path}/reveal")
    assert site.get(f"{path}/standings", None)["league"]["seed"] == "private-seed-1-f93kq0zx7vb2m4wd8hj"
    site.post(f"{path}/hide")
    assert site.get(f"{path}/standings")["league"]["seed"] is None


def test_a_site_that_requires_sign_in_tells_a_visitor_only_its_health_and_its_routes(site, contest, rival):
    site.call("PATCH", "/options", {"require_sign_in": True})
    try:
        replies = read_everything(site, contest, None)
        assert {path for path, reply in replies.items() if reply.status_code != 401} == {
            "/health",
            "/openapi.json",
        }
        assert site.get(f"/leagues/{contest.paused}/standings", rival)["standings"]
        assert secrets_read(site, contest, rival) == set()
    finally:
        site.call("PATCH", "/options", {"require_sign_in": False})


def test_a_cookie_carries_no_rights_on_the_api(site):
    browser = requests.Session()
    page = browser.get(site.sign_in_link, timeout=60)
    assert "Sign out" in page.text
    refused(browser.get(f"{site.url}/api/v1/me", timeout=60), 401)
    refused(browser.post(f"{site.url}/api/v1/teams", json={"name": "By cookie"}, timeout=60), 401)
