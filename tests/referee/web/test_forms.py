"""The forms of a real `pikk serve`, filled in with no browser and so with no script."""

import html
import re
from datetime import UTC, datetime

import pytest
import requests

from tests.running import pikk, refusal
from tests.serving import ORGANISER, Served

pytestmark = pytest.mark.slow

YEAR = datetime.now(UTC).year + 1


class Person:
    def __init__(self, served, token=None):
        self.url, self.session = served.url, requests.Session()
        if token:
            assert self.get(f"/sign-in/{token}").status_code == 303

    def get(self, path):
        return self.session.get(self.url + path, allow_redirects=False, timeout=60)

    def post(self, path, files=None, csrf=True, **fields):
        if csrf:
            fields["csrf_token"] = found(r'name="csrf_token" value="(.*?)"', self.get("/sign-in"))
        return self.session.post(self.url + path, fields, files=files, allow_redirects=False, timeout=60)


def found(pattern, reply):
    match = re.search(pattern, reply.text, re.DOTALL)
    assert match, reply.text
    return html.unescape(match[1])


def sentence(reply):
    return found(r'role="alert"[^>]*>(.*?)</p>', reply)


def shown(field, reply):
    return found(rf'<input id="(?:field-)?{field}"[^>]*? value="(.*?)"', reply)


def created(served, reply):
    assert reply.status_code == 303, sentence(reply)
    return served.get(reply.headers["Location"])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """League 1 is open, with Team A's bot entered. Ladder 1 is stopped."""
    served = Served(tmp_path_factory.mktemp("forms"), "--workers", 1)
    try:
        served.tokens = {name: served.team(name) for name in ("Team A", "Team B")}
        for name in ("ace", "king"):
            served.bot(name, team="Team A", sample="random")
        served.post("/leagues", {"name": "Open league"})
        served.post("/leagues/1/entries", {"bot": "ace"}, served.tokens["Team A"])
        served.post("/ladders", {"name": "Ladder", "sets": 1, "rules": {"players": 3, "max_hands": 1}})
        served.post("/ladders/1/stop")
        yield served
    finally:
        served.stop()
    assert "Traceback" not in served.errors(), served.errors()


@pytest.fixture
def organiser(served):
    return Person(served, ORGANISER)


SWITCHES = (
    "start",
    "pause",
    "resume",
    "cancel",
    "hide",
    "reveal",
    "add-sets",
    "settle",
    "replace",
    "delete",
    "edit",
)
# What Team B would have to send to act for Team A, or for the organiser.
GUARDED = {
    **{f"/leagues/1/{action}": {"sets": "1"} for action in SWITCHES},
    **{f"/ladders/1/{action}": {} for action in ("start", "stop", "delete")},
    "/leagues/1/enter": {"bot": "king"},
    "/leagues/1/withdraw": {"bot": "ace"},
    "/leagues/new": {"name": "Ours", "start": "open"},
    "/leagues/estimate": {},
    "/ladders/new": {"name": "Ours", "every_seconds": "60"},
    "/challenges": {"bot": "ace", "opponent": "random"},
    "/organiser/teams": {"name": "Team Z"},
    "/organiser/roster": {"files": {"roster": b"Team\nTeam Z\n"}},
    "/organiser/invitations": {},
    "/organiser/invitations/close": {},
    "/organiser/options": {"title": "Ours"},
    "/team": {"name": "queen", "source": "sample", "sample": "random", "team": "Team A"},
    "/team/token": {"team": "Team A"},
}
FOR_ANYONE = ("/sign-in", "/sign-out", "/join/an-invitation")


@pytest.mark.parametrize("path", [*GUARDED, *FOR_ANYONE])
def test_a_post_needs_the_csrf_token(organiser, path):
    reply = organiser.post(path, csrf=False, **GUARDED.get(path, {}))
    assert reply.status_code == 400
    assert "came from another site" in sentence(reply)


@pytest.mark.parametrize("path", GUARDED)
def test_a_post_from_the_wrong_person_is_refused(served, path):
    assert Person(served).post(path, **GUARDED[path]).status_code == 401
    assert Person(served, served.tokens["Team B"]).post(path, **GUARDED[path]).status_code == 403


@pytest.mark.parametrize("path", ["/organiser", "/leagues/new", "/ladders/new"])
def test_the_organisers_pages_are_closed_to_others(served, path):
    assert Person(served).get(path).status_code == 401
    assert Person(served, served.tokens["Team B"]).get(path).status_code == 403


@pytest.mark.parametrize("path", ["/leagues/1", "/ladders/1"])
def test_a_visitor_gets_no_controls_and_no_cookie(served, organiser, path):
    reply = Person(served).get(path)
    assert reply.status_code == 200
    assert "csrf_token" not in reply.text
    assert "Set-Cookie" not in reply.headers
    assert f'action="{path}/start"' in organiser.get(path).text


@pytest.mark.parametrize(("name", "url"), [(" ", "http://127.0.0.1:1/"), ("jack", "http://[broken")])
def test_the_form_the_api_and_the_command_refuse_in_the_same_words(served, organiser, tmp_path, name, url):
    form = organiser.post("/team", name=name, source="url", url=url)
    api = served.call("POST", "/bots", {"name": name, "url": url})
    assert form.status_code == api.status_code == 400
    assert sentence(form) == api.json()["error"]
    assert sentence(form) in refusal(pikk("league", f"{name}={url}", "random", "--out", tmp_path))
    assert (shown("name", form), shown("url", form)) == (name, url)


def test_signing_in_leads_only_to_this_site(served):
    token = served.tokens["Team A"]
    assert Person(served).get(f"/sign-in/{token}?next=//example.org").headers["Location"] == "/team"
    assert Person(served).post("/sign-in", token=f" {token}\n").headers["Location"] == "/team"


def test_an_unknown_token_is_refused_and_not_shown_again(served):
    reply = Person(served).post("/sign-in", token="pikk_mistyped")
    assert (reply.status_code, "not known here" in sentence(reply)) == (401, True)
    assert "pikk_mistyped" not in reply.text


def test_signing_out_ends_the_sign_in(organiser):
    organiser.post("/sign-out")
    assert organiser.get("/organiser").status_code == 401


def test_a_team_that_resets_its_token_stays_signed_in_and_its_other_browsers_do_not(served):
    old = served.team("Team C")
    here, elsewhere = Person(served, old), Person(served, old)
    new = shown("token", here.post("/team/token", team="Team C"))
    assert (here.get("/team").status_code, elsewhere.get("/team").status_code) == (200, 401)
    assert new not in Person(served, new).get("/team").text


def test_an_invitation_makes_teams_until_it_is_closed(served, organiser):
    path = shown("link", organiser.post("/organiser/invitations")).removeprefix(served.url)
    taken = Person(served).post(path, name="team a")
    assert (taken.status_code, shown("name", taken)) == (409, "team a")
    assert Person(served).post(path, name="Team D").status_code == 200
    organiser.post("/organiser/invitations/close")
    assert Person(served).post(path, name="Team E").status_code == 403


def test_the_list_of_teams_comes_a_page_at_a_time(served, organiser):
    served.call("POST", "/teams/roster", data="\n".join(["Team", *(f"T{n}" for n in range(50))]))
    first = organiser.get("/organiser")
    second = organiser.get(found(r'href="([^"]*)#teams">Older teams', first))
    assert ("Team B" in first.text, "Team B" in second.text) == (False, True)


def test_options_are_saved_whole_or_not_at_all(served, organiser):
    typed = {"title": "Class 9B", "qualifying_deadline_ms": "750", "allowed_hosts": "127.0.0.1\r\n127.0.0.2"}
    refused = organiser.post("/organiser/options", **typed | {"qualifying_deadline_ms": "soon"})
    assert (refused.status_code, shown("title", refused)) == (400, "Class 9B")
    assert served.get("/options")["title"] == "Pikk"
    organiser.post("/organiser/options", **typed, quota_mb="50", allowed_registries="127.0.0.1:1/Class/")
    options = served.get("/options")
    assert (options["quota_mb"], options["allowed_registries"]) == (50, ["127.0.0.1:1/class"])
    assert (options["qualifying_deadline_ms"], options["allowed_hosts"]) == (750, ["127.0.0.1", "127.0.0.2"])


def test_the_organiser_can_submit_for_a_team(served, organiser):
    organiser.post("/team", name="ten", source="sample", sample="random", url="left over", team="Team B")
    assert served.verdict("ten")["team"] == "Team B"


def test_every_field_of_a_new_league_arrives(served, organiser):
    rules = {"players": 3, "target": 300, "max_hands": 9, "nil": 50, "blind_nil": 200, "bag_limit": 5}
    rules |= {"bag_penalty": 50, "floor": -200, "nil_tricks_count": True}
    numbers = {"sets": 4, "deadline_ms": 250, "entries_per_team": 2}
    closing = {"start": "open", "closes_at": f"{YEAR}-07-01T18:00", "time_zone": "Europe/Budapest"}
    rest = {
        "name": "Final",
        "bots": ["ace"],
        "samples": ["random"],
        "hidden": "on",
        "seed": "00731415926535897932384626433832795",
    }
    league = created(
        served, organiser.post("/leagues/new", budget_minutes="1.5", **rules, **numbers, **closing, **rest)
    )
    assert league["rules"] == rules
    assert {key: league[key] for key in numbers} == numbers
    assert datetime.fromisoformat(league["closes_at"]) == datetime(YEAR, 7, 1, 16, tzinfo=UTC)
    assert (league["budget_seconds"], league["hidden"], league["seeds"][0]["typed"]) == (90, True, True)
    assert [entry["name"] for entry in league["entries"]] == ["ace", "random (sample)"]


@pytest.mark.parametrize(("start", "is_open"), [("now", False), ("open", True)])
def test_ticked_bots_start_at_once_only_if_that_was_chosen(served, organiser, start, is_open):
    fields = {"name": "Quick", "bots": ["ace", "king"], "sets": "1", "max_hands": "1", "start": start}
    assert created(served, organiser.post("/leagues/new", **fields))["taking_entries"] == is_open


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("sets", "ten", "pairing” must be a whole number"),
        ("target", "0", "“Winning score” must be a whole number"),
        ("budget_minutes", "long", "Budget in seconds must be a whole number"),
        ("closes_at", "2001-01-01T00:00", "must lie in the future"),
        ("closes_at", "Friday", "must read like"),
        ("time_zone", "Europe", "Unknown time zone"),
    ],
)
def test_a_refused_league_keeps_what_was_typed(organiser, field, typed, cause):
    fields = {"name": "Kept", "bots": ["king"], "start": "open", "closes_at": f"{YEAR}-01-01T00:00"}
    reply = organiser.post("/leagues/new", **fields | {field: typed})
    assert reply.status_code == 400
    assert cause in sentence(reply)
    assert (shown("name", reply), shown(field, reply)) == ("Kept", typed)
    assert re.findall(r'value="(\w+)" checked', reply.text) == ["open", "king"]


def test_an_open_league_is_edited_from_one_format_to_another_and_deleted(served, organiser):
    fields = {"name": "Podium", "start": "open", "format": "adaptive", "games": "90", "top": "2"}
    league = created(served, organiser.post("/leagues/new", **fields))
    path = f"/leagues/{league['id']}"
    assert (league["format"], shown("games", organiser.get(f"{path}/edit"))) == ("adaptive", "90")
    fields |= {"name": "Gauntlet", "format": "gauntlet", "closes_at": "", "time_zone": "UTC", "sets": "3"}
    league = created(served, organiser.post(f"{path}/edit", **fields))
    assert (league["name"], league["format"], league["sets"]) == ("Gauntlet", "gauntlet", 3)
    assert organiser.post(f"{path}/delete").status_code == 303
    assert organiser.get(path).status_code == 404


def test_a_finished_league_is_settled_further_and_then_seeds_a_knockout(served, organiser):
    number = served.league(["ace", "king"])
    served.finished(number)
    forecast = organiser.get(f"/leagues/{number}/settle?games=20&top=1")
    assert "Play up to 20 more games" in forecast.text
    assert organiser.post(f"/leagues/{number}/settle", games="20", top="1").status_code == 303
    assert served.finished(number)["games_done"] > 2

    fields = {"name": "Cup", "format": "knockout", "seeding": number, "sets": "1", "max_hands": "1"}
    refused = organiser.post("/leagues/new", **fields, qualifiers="1")
    assert sentence(refused).startswith("“Bots that go on” must be a whole number")
    cup = created(served, organiser.post("/leagues/new", **fields, qualifiers="2"))
    assert served.finished(cup["id"])["bracket"][-1][0]["winner"] in ("ace", "king")


def test_an_estimate_creates_no_league(served, organiser):
    before = len(served.get("/leagues")["items"])
    reply = organiser.post("/leagues/new", name="Long", bots=["ace", "king"], sets="1000000", estimate="")
    assert re.search(r"should take <strong>about [\d,]+ (minutes|hours|days)", reply.text)
    assert len(served.get("/leagues")["items"]) == before


def test_a_refused_control_says_why_and_keeps_what_was_typed(organiser):
    paused = organiser.post("/leagues/1/pause")
    assert (paused.status_code, sentence(paused)) == (409, "This league is open, so it cannot be paused.")
    assert found(r'name="sets"[^>]* value="(.*?)"', organiser.post("/leagues/1/add-sets", sets="x")) == "x"


def test_the_organiser_enters_and_withdraws_any_bot_adds_sets_hides_and_cancels(served, organiser):
    path = f"/leagues/{served.post('/leagues', {'name': 'Changed', 'sets': 1})['id']}"
    assert created(served, organiser.post(f"{path}/enter", bot="king"))["entries"][0]["name"] == "king"
    assert created(served, organiser.post(f"{path}/withdraw", bot="king"))["entries"] == []
    assert created(served, organiser.post(f"{path}/add-sets", sets="2"))["sets"] == 3
    assert created(served, organiser.post(f"{path}/hide"))["hidden"]
    assert created(served, organiser.post(f"{path}/cancel"))["status"] == "cancelled"


def test_a_ladder_is_made_stopped_and_started(served, organiser):
    fields = {"name": "Practice", "every_seconds": "900", "sets": "1", "max_hands": "1"}
    ladder = created(served, organiser.post("/ladders/new", **fields))
    assert (ladder["name"], ladder["every_seconds"], ladder["sets"]) == ("Practice", 900, 1)
    assert created(served, organiser.post(f"/ladders/{ladder['id']}/stop"))["next_at"] is None
    assert created(served, organiser.post(f"/ladders/{ladder['id']}/start"))["next_at"]
