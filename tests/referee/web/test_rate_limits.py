import pytest

from referee.web.body_limits import MAX_BODY
from tests.referee.web.api_site import refused, send, shared_site  # noqa: F401

pytestmark = pytest.mark.slow


def until_limited(call, most):
    """Twice the limit is enough even if the minute turns on the way."""
    for allowed in range(2 * most + 1):
        if (reply := call()).status_code == 429:
            assert allowed >= most
            assert 0 <= int(reply.headers["Retry-After"]) <= 61
            return refused(reply, 429)
    raise AssertionError("the limit never came")


def test_a_body_may_be_as_large_as_the_limit_and_no_larger(site):
    body = b'{"name": "Padded"}'.ljust(MAX_BODY)
    assert send(site, "POST", "/teams", body).status_code == 201
    assert "2 MB" in refused(send(site, "POST", "/teams", body + b" "), 413)
    assert "2 MB" in refused(send(site, "POST", "/teams", iter([body, b" "])), 413)
    assert "2 MB" in refused(site.call("POST", "/teams/roster", files={"file": body}), 413)


def test_a_teams_writes_are_limited_but_not_its_reads_or_other_teams(site):
    busy, calm = site.team("Busy"), site.team("Calm")
    assert "300 per" in until_limited(lambda: site.call("POST", "/bots", {}, busy), 300)
    assert site.get("/me", busy)["name"] == "Busy"
    refused(site.call("POST", "/bots", {}, calm), 400)


def test_unknown_tokens_are_limited_without_locking_out_the_address(site):
    until_limited(lambda: site.call("GET", "/me", token="made-up"), 300)
    assert site.get("/me", site.team("Same room"))["name"] == "Same room"
    assert site.get("/health", None) == {"status": "ok"}


def test_exports_are_limited_for_all_but_the_organiser(site):
    path = f"/leagues/{site.league(None)}/games.jsonl"
    assert "60 per" in until_limited(lambda: site.call("GET", path, token=None), 60)
    assert {site.call("GET", path).status_code for _ in range(61)} == {200}


def test_a_league_has_at_most_200_bots(site):
    body = {"name": "Crowd", "bots": [f"bot {number}" for number in range(201)]}
    assert "at most 200 bots" in refused(site.call("POST", "/leagues", body), 400)
