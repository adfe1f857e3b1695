"""Who may use each route of the site: the API's, the pages' and the forms'. A new route needs a line here."""

import re
from datetime import timedelta

import pytest

from referee.store.columns import now
from tests.referee.web.contest_site import contest_site  # noqa: F401

RIGHTS = {
    # Even on a site that requires sign-in.
    "anyone": """
        GET /api/v1/health
        POST /api/v1/join
        GET /api/v1/openapi.json
        GET /assets/{filename}
        GET /join/{invitation}
        POST /join/{invitation}
        GET /sign-in
        POST /sign-in
        GET /sign-in/{token}
        POST /sign-out
        GET /static/{filename}
    """,
    # Anyone, unless the site requires sign-in.
    "reader": """
        GET /
        GET /api/v1/bots
        GET /api/v1/bots/{name}
        GET /api/v1/bots/{name}/leagues
        GET /api/v1/bots/{name}/versions
        GET /api/v1/ladders
        GET /api/v1/ladders/{ladder}
        GET /api/v1/ladders/{ladder}/bots/{name}/history
        GET /api/v1/ladders/{ladder}/runs
        GET /api/v1/ladders/{ladder}/standings
        GET /api/v1/leagues
        GET /api/v1/leagues/{league}
        GET /api/v1/leagues/{league}/archive.zip
        GET /api/v1/leagues/{league}/bots/{name}/faults
        GET /api/v1/leagues/{league}/bots/{name}/statistics
        GET /api/v1/leagues/{league}/games.jsonl
        GET /api/v1/leagues/{league}/games/{game}
        GET /api/v1/leagues/{league}/history
        GET /api/v1/leagues/{league}/sets
        GET /api/v1/leagues/{league}/standings
        GET /api/v1/leagues/{league}/standings.csv
        GET /bots
        GET /bots/{name}
        GET /get-started
        GET /get-started/bot.py
        GET /get-started/{language}.zip
        GET /ladders/{ladder_id}
        GET /ladders/{ladder_id}/bots/{name}
        GET /ladders/{ladder_id}/runs
        GET /leagues/{league_id}
        GET /leagues/{league}/archive.zip
        GET /leagues/{league_id}/final
        GET /leagues/{league_id}/games
        GET /leagues/{league_id}/games.jsonl
        GET /leagues/{league_id}/games/{game_id}
        GET /leagues/{league_id}/games/{game_id}/hands/{hand}/moves/{move}
        GET /leagues/{league_id}/standings.csv
        GET /leagues/{league_id}/standings.json
        GET /live/bots/{name}
        GET /live/ladders/{ladder_id}
        GET /live/leagues/{league_id}
        GET /protocol
        GET /protocol/schemas/{name}
        GET /rules
    """,
    "any team": """
        GET /api/v1/challenges
        GET /api/v1/me
        GET /api/v1/platform
        GET /challenges
        GET /team
    """,
    # The team whose bot or token it is, and the organiser.
    "owner": """
        POST /api/v1/bots
        PATCH /api/v1/bots/{name}
        POST /api/v1/bots/{name}/check
        GET /api/v1/bots/{name}/log
        GET /api/v1/bots/{name}/source
        POST /api/v1/challenges
        POST /api/v1/leagues/{league}/entries
        DELETE /api/v1/leagues/{league}/entries/{name}
        POST /api/v1/teams/{name}/token
        POST /challenges
        POST /leagues/{league_id}/enter
        POST /leagues/{league_id}/withdraw
        GET /logs/{name}
        GET /sources/{name}
        POST /team
        POST /team/bot/bring-back
        POST /team/bot/check-again
        POST /team/bot/choose-version
        POST /team/bot/retire
        POST /team/token
    """,
    "organiser": """
        GET /api/v1/audit
        DELETE /api/v1/invitations
        POST /api/v1/invitations
        POST /api/v1/ladders
        POST /api/v1/ladders/{ladder}/run
        POST /api/v1/ladders/{ladder}/stop
        POST /api/v1/leagues
        POST /api/v1/leagues/estimate
        PATCH /api/v1/leagues/{league}
        DELETE /api/v1/leagues/{league}
        DELETE /api/v1/ladders/{ladder}
        PATCH /api/v1/leagues/{league}/entries/{name}
        POST /api/v1/leagues/{league}/forecast
        POST /api/v1/leagues/{league}/settle
        POST /api/v1/leagues/{league}/cancel
        POST /api/v1/leagues/{league}/hide
        GET /api/v1/leagues/{league}/marks.csv
        GET /api/v1/leagues/{league}/marks.xlsx
        POST /api/v1/leagues/{league}/pause
        POST /api/v1/leagues/{league}/resume
        POST /api/v1/leagues/{league}/reveal
        POST /api/v1/leagues/{league}/sets
        POST /api/v1/leagues/{league}/start
        GET /api/v1/options
        PATCH /api/v1/options
        GET /api/v1/overview
        GET /api/v1/source.zip
        GET /api/v1/teams
        POST /api/v1/teams
        POST /api/v1/teams/roster
        DELETE /api/v1/teams/{name}
        PATCH /api/v1/teams/{name}
        GET /api/v1/workers
        GET /ladders/new
        POST /ladders/new
        POST /ladders/{ladder_id}/start
        POST /ladders/{ladder_id}/stop
        POST /leagues/estimate
        GET /leagues/new
        POST /leagues/new
        POST /leagues/{league_id}/add-sets
        POST /ladders/{ladder_id}/delete
        POST /leagues/{league_id}/delete
        GET /leagues/{league_id}/edit
        POST /leagues/{league_id}/edit
        POST /leagues/{league_id}/replace
        GET /leagues/{league_id}/settle
        POST /leagues/{league_id}/settle
        POST /leagues/{league_id}/cancel
        POST /leagues/{league_id}/hide
        POST /leagues/{league_id}/pause
        POST /leagues/{league_id}/resume
        POST /leagues/{league_id}/reveal
        POST /leagues/{league_id}/start
        GET /leagues/{league}/marks.csv
        GET /leagues/{league}/marks.xlsx
        GET /metrics
        GET /organiser
        GET /organiser/audit
        POST /organiser/home-text
        POST /organiser/invitations
        POST /organiser/invitations/close
        POST /organiser/links
        POST /organiser/members/add
        POST /organiser/members/move
        POST /organiser/members/remove
        POST /organiser/options
        POST /organiser/roster
        GET /organiser/site
        GET /organiser/source.zip
        GET /organiser/team
        POST /organiser/team/delete
        POST /organiser/team/rename
        POST /organiser/teams
        GET /workers
        POST /workers
    """,
    "organiser, and no assistant": """
        GET /api/v1/assistants
        POST /api/v1/assistants
        DELETE /api/v1/assistants/{name}
        POST /organiser/assistants
        POST /organiser/assistants/revoke
    """,
    # It takes a token of its own kind, and no person's.
    "nobody": """
        GET /worker/uploads/{name}
    """,
}
ADMITTED = {
    "anyone": {None, "rival", "owner", "assistant", "organiser"},
    "reader": {"rival", "owner", "assistant", "organiser"},
    "any team": {"rival", "owner", "assistant", "organiser"},
    "owner": {"owner", "assistant", "organiser"},
    "organiser": {"assistant", "organiser"},
    "organiser, and no assistant": {"organiser"},
    "nobody": set(),
}
KNOWN = {line.strip(): who for who, lines in RIGHTS.items() for line in lines.strip().splitlines()}
# The team "owner" has a bot of the same name, which is entered in league 1.
FORM = {
    "bot": "owner",
    "team": "owner",
    "name": "owner",
    "source": "sample",
    "sample": "random",
    "assistant": "x",
}
BODIES = {
    "POST /api/v1/bots": {"name": "owner", "sample": "random"},
    "POST /api/v1/leagues/{league}/entries": {"bot": "owner"},
    "POST /api/v1/assistants": {"name": "x"},
    "POST /api/v1/challenges": {"bot": "owner", "opponent": "rival"},
}


def routes(app):
    """Each as "METHOD /path/{argument}", with a path that leads to it. A choice of actions is a route for each."""
    for rule in app.url_map.iter_rules():
        choice = re.search(r"<any\((.*?)\):\w+>", rule.rule)
        for action in re.findall(r"[\w-]+", choice[1]) if choice else [None]:
            pattern = rule.rule.replace(choice[0], action) if choice else rule.rule
            path = re.sub(r"<.*?>", "owner", re.sub(r"<int:\w+>", "1", pattern))
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield f"{method} " + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", pattern), path


def test_the_rights_of_every_route_are_known(site):
    assert {route for route, _ in routes(site.app)} == KNOWN.keys()


@pytest.mark.slow
@pytest.mark.parametrize("who", [None, "rival", "assistant"])
def test_every_route_admits_those_who_may_use_it_and_no_others(site, who):
    site.league(site.bots(["owner", "rival"]), closes_at=now() + timedelta(1))
    site.tokens["assistant"] = site.call("POST", "/assistants", {"name": "assistant"})["token"]
    site.call("POST", "/ladders", {"name": "Ladder"})
    wrong = {}
    for route, path in routes(site.app):
        # These two are refused without the token that is in their address or body.
        if "/sign-in" in route or "/join" in route:
            continue
        site.call("PATCH", "/options", {"require_sign_in": True})
        body = {"json": BODIES.get(route, {})} if path.startswith("/api/") else {"data": FORM}
        status = site.send(route.split()[0], path, who, **body).status_code
        if (status not in (401, 403)) != (who in ADMITTED[KNOWN[route]]) or status >= 500:
            wrong[route] = status
    assert wrong == {}
