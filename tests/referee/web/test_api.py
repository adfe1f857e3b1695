import json
import re
from urllib.parse import quote

import jsonschema
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from referee.service.site import Site
from referee.web.app import create_app
from tests.referee.web.api_site import operations, refused, send, shared_site  # noqa: F401
from tests.running import ROOT, eventually, pikk, refusal


@pytest.fixture(scope="module")
def league(site):
    site.bot("Árvíztűrő", sample="heuristic")
    site.bot("north/south", sample="random")
    return site.finished(site.league(["Árvíztűrő", "north/south"], sets=3.0))["id"]


def test_the_document_is_valid_openapi(site):
    OpenAPIV31SpecValidator(site.get("/openapi.json", None)).validate()


def test_the_manual_lists_exactly_the_routes_of_the_document_with_who_may_call_them(site):
    pages = "\n".join(
        (ROOT / "docs" / page).read_text("utf-8") for page in ("api.md", "ladders.md", "final.md")
    )
    manual = re.findall(r"^\| `([A-Z]+) (/\S*)` \| (\w+) \|", pages, re.M)
    assert {*manual} == {(method, path, operation["x-who"]) for method, path, operation in operations(site)}


def test_health_gives_the_reason_while_the_site_cannot_store(tmp_path):
    troubled = Site(tmp_path)
    client = create_app(troubled).test_client()
    assert client.get("/api/v1/health").status_code == 200
    troubled.report("The disk is full.")
    reply = client.get("/api/v1/health")
    assert (reply.status_code, reply.json) == (503, {"error": "The disk is full."})
    troubled.close()


def test_every_json_reply_about_a_played_league_fits_the_document(site, league):
    components = site.get("/openapi.json")["components"]
    game = site.get(f"/leagues/{league}/sets")["items"][0]["games"][0]["id"]
    checked = 0
    for method, path, operation in operations(site):
        content = operation["responses"].get("200", {}).get("content", {})
        if method == "GET" and "application/json" in content and "{ladder}" not in path:
            reply = site.get(path.format(league=league, name="north/south", game=game))
            schema = content["application/json"]["schema"] | {"components": components}
            jsonschema.Draft202012Validator(schema).validate(reply)
            checked += 1
    assert checked > 15


def test_the_export_is_streamed_and_gives_the_same_standings(site, league, tmp_path):
    export = site.call("GET", f"/leagues/{league}/games.jsonl", token=None)
    assert export.headers["Transfer-Encoding"] == "chunked"
    games = [json.loads(line) for line in export.content.splitlines()]
    assert len(games) == 6
    assert site.get(f"/leagues/{league}/games/{games[1]['id']}") == games[1]
    (tmp_path / "games.jsonl").write_bytes(export.content)
    rated = json.loads(pikk("rate", tmp_path / "games.jsonl", "--json").stdout)["standings"]
    assert site.get(f"/leagues/{league}/standings")["standings"] == [
        row | {"isolated": True, "team": None, "sample": True} for row in rated
    ]
    assert "Árvíztűrő" in site.call("GET", f"/leagues/{league}/standings.csv").content.decode("utf-8-sig")


def test_pages_give_each_item_once_newest_first(site, league):
    whole = site.get(f"/leagues/{league}/sets")
    first = site.get(f"/leagues/{league}/sets?limit=2")
    last = site.get(f"/leagues/{league}/sets?limit=2&cursor={first['next']}")
    assert (len(first["items"]), last["next"]) == (2, None)
    assert first["items"] + last["items"] == whole["items"]


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=501", "limit=ten", "cursor=-1", "cursor=1e99", "mine=maybe"]
)
def test_a_bad_query_is_refused_by_name(site, query):
    assert refused(site.call("GET", f"/bots?{query}"), 400).startswith(query.partition("=")[0])


@pytest.mark.parametrize("name", ["a/log", "a/versions/leagues", "a%2Fb", "50% ?#+&", "é/♠"])
def test_every_name_can_be_fetched_when_it_is_percent_encoded(site, mock_bot, name):
    created = site.call("POST", "/bots", {"name": name, "url": mock_bot().url})
    assert (created.status_code, created.json()["status"]) == (201, "checking")
    path = quote(name, safe="")
    assert site.verdict(path)["name"] == name
    assert [bot["name"] for bot in site.get(f"/bots/{path}/versions")["items"]] == [name]


def test_a_name_cannot_shadow_another_bots_log(site, mock_bot):
    for name in ("shadowed", "shadowed/log"):
        site.post("/bots", {"name": name, "url": mock_bot().url})
    assert list(site.get("/bots/shadowed/log")) == ["log"]
    assert site.get("/bots/shadowed%2Flog")["name"] == "shadowed/log"


@pytest.mark.parametrize("name", ["/", "/x//y/", "roster", "x/token", ".."])
def test_a_team_of_any_name_can_reset_its_token(site, name):
    old = site.team(name)
    # Clients drop ".." from a path. A name's outer spaces do not count.
    path = "%20.." if name == ".." else quote(name, safe="")
    new = site.post(f"/teams/{path}/token", token=old)["token"]
    assert site.get("/me", new) == {"role": "team", "name": name}
    refused(site.call("GET", "/me", token=old), 401)


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (b"", "The body is empty: send a JSON object."),
        (b"name=x", "The body is not valid JSON: "),
        (b'{"name": "\xff"}', "The body is not UTF-8 text."),
        (rb'{"name": "\ud800"}', "The body is not valid JSON: "),
        (b"[]", "The body must be a JSON object."),
        (b"[" * 100_000, "The body is nested more than 8 levels deep."),
        (
            b'{"name": "x", "rules": {"nil": ' + b"[" * 20 + b"]" * 20 + b"}}",
            "The body is nested more than 8",
        ),
        (b"{}", "The body needs the field name."),
        (b'{"name": 7}', "name must be text."),
        (b'{"name": "x", "bots": ["a", 1]}', "bots[1] must be text."),
        (b'{"name": "x", "sets": 2.5}', "sets must be a whole number."),
        (b'{"name": "x", "sets": true}', "sets must be a whole number."),
        (b'{"name": "x", "sets": 0}', "sets must be a whole number from 1 to 1,000,000, not 0."),
        (b'{"name": "x", "closes_at": "soon"}', "closes_at must be a time such as "),
        (b'{"name": "x", "set": 3}', "Unknown field 'set': did you mean sets?"),
        (b'{"name": "x", "rules": {"player": 3}}', "Unknown rule 'player': did you mean players?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "body",
)
def test_a_bad_body_gets_one_sentence(site, content, sentence):
    assert refused(send(site, "POST", "/leagues", content), 400).startswith(sentence)


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "text/plain", "multipart/form-data"])
def test_a_body_is_json_whatever_its_content_type(site, kind):
    reply = send(site, "POST", "/teams", json.dumps({"name": kind}), **{"Content-Type": kind})
    assert (reply.status_code, reply.json()["name"]) == (201, kind)


@pytest.mark.parametrize(("name", "url"), [(" ", "http://127.0.0.1:1"), ("x", "http://127.0.0.1:port")])
def test_a_blank_name_or_a_broken_url_is_refused_as_on_the_command_line(site, tmp_path, name, url):
    sentence = refused(site.call("POST", "/bots", {"name": name, "url": url}), 400)
    assert sentence in refusal(pikk("league", f"{name}={url}", "random", "--out", tmp_path))


def test_a_roster_is_the_raw_body_or_a_file(site):
    raw = send(site, "POST", "/teams/roster", b"Team,Room\nRed,1\n", **{"Content-Type": "text/csv"}).json()
    assert site.get("/me", raw["created"][0]["token"])["name"] == "Red"
    form = site.call("POST", "/teams/roster", files={"file": ("class.csv", b"Team,Room\nRed,2\n")})
    assert (form.json()["created"], form.json()["updated"]) == ([], ["Red"])
    assert site.get("/teams?limit=1")["items"][0]["roster"] == {"Room": "2"}
    assert "one file" in refused(site.call("POST", "/teams/roster", files={"note": (None, "x")}), 400)


def test_an_invitation_lets_teams_in_until_it_is_closed(site):
    invitation = site.post("/invitations")
    assert (
        site.get("/me", site.post("/join", invitation | {"name": "Early"}, None)["token"])["name"] == "Early"
    )
    assert site.call("DELETE", "/invitations").status_code == 204
    refused(site.call("POST", "/join", invitation | {"name": "Late"}, None), 403)


def test_a_league_is_entered_and_steered(site, league):
    token = site.team("Blue")
    site.bot("blue/bot", team="Blue", sample="random")
    assert [bot["name"] for bot in site.get("/bots?mine", token)["items"]] == ["blue/bot"]
    assert site.post("/leagues/estimate", {"bots": ["blue/bot", "Árvíztűrő"]})["seconds"] > 0
    path = f"/leagues/{site.league(None, sets=100_000)}"
    assert len(site.post(f"{path}/entries", {"bot": "blue/bot"}, token)["entries"]) == 1
    assert site.call("DELETE", f"{path}/entries/blue/bot", token=token).json()["entries"] == []
    for name in ("blue/bot", "Árvíztűrő"):
        site.post(f"{path}/entries", {"bot": name})
    assert [site.post(f"{path}/{step}")["status"] for step in ("start", "pause")] == ["running", "paused"]
    assert site.post(f"{path}/sets", {"sets": 1})["sets"] == 100_001
    assert [site.post(f"{path}/{step}")["hidden"] for step in ("hide", "reveal")] == [True, False]
    assert [site.post(f"{path}/{step}")["status"] for step in ("resume", "cancel")] == [
        "running",
        "cancelled",
    ]
    assert "cancelled" in refused(site.call("POST", f"{path}/resume"), 409)


def test_a_ladder_runs_until_it_is_stopped(serve, mock_bot):
    own = serve("--workers", 1)
    for name in "ab":
        own.bot(name, url=mock_bot().url)
    ladder = own.post("/ladders", {"name": "Practice", "sets": 1, "rules": {"max_hands": 1}})["id"]
    run = eventually(lambda: own.get(f"/ladders/{ladder}")["latest"])
    assert [league["id"] for league in own.get(f"/ladders/{ladder}/runs")["items"]] == [run]
    assert own.post(f"/ladders/{ladder}/stop")["next_at"] is None
    own.bot("a", url=mock_bot().url)
    own.post(f"/ladders/{ladder}/run")
    eventually(lambda: len(own.get(f"/ladders/{ladder}/runs")["items"]) >= 2)


@pytest.mark.parametrize(
    "path", ["/bots/nobody", "/leagues/0", "/leagues/" + "9" * 30, "/ladders/9/runs", "/no"]
)
def test_what_is_not_there_is_a_404(site, path):
    refused(site.call("GET", path), 404)
