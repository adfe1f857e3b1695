"""The pages of a real `pikk serve`, as a visitor, a team and the organiser see them."""

import hashlib
import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser import page  # noqa: F401
from tests.mock_bot import http
from tests.referee.web.pages_site import ACCENTS, MARKUP, SHORT, URL_TOKEN, empty_site, gated, site  # noqa: F401
from tests.running import ROOT, eventually
from tests.serving import ORGANISER

pytestmark = pytest.mark.slow

# ruff: noqa: F811

WAIT = {"timeout": 20_000}
POLL_SOONER = "const later = setTimeout; window.setTimeout = (call, ms) => later(call, Math.min(ms, 150));"


def test_an_empty_site_tells_each_role_what_to_do_next(empty_site):
    assert "Create a league" in empty_site.words("/", ORGANISER)
    assert "Submit a bot now" in empty_site.words("/", empty_site.team("early"))
    assert "Sign in with the link" in empty_site.words("/")


def test_a_finished_league_shows_its_results_and_its_seed_and_stops_polling(site):
    words = site.words("/leagues/1")
    seed = site.get("/leagues/1")["seeds"][0]["seed"]
    for part in ("Finished", "60 games", "Head to head", "not isolated", "Plausible places", seed):
        assert part in words
    assert "Ratings round by round" in site.html("/leagues/1")
    assert "data-live" not in site.html("/leagues/1")


@pytest.mark.parametrize("token", [None, ORGANISER])
def test_what_users_wrote_stays_text(site, token):
    for path in (
        "/",
        "/leagues/1",
        "/live/leagues/1",
        "/leagues/1/games",
        site.game,
        "/bots",
        f"/bots/{quote(MARKUP)}",
    ):
        assert MARKUP not in site.html(path, token), path
        assert MARKUP in site.words(path, token), path
        assert ACCENTS in site.words(path, token), path
    assert MARKUP not in site.html("/bots/%3Cb%3Ex%3C/b%3E2", status=404)


def test_the_games_come_a_page_at_a_time_and_by_bot(site):
    games = r"/leagues/1/games/[^\"]+"
    [older] = site.links("/leagues/1/games", r"[^\"]*cursor=\d+")
    assert len({*site.links("/leagues/1/games", games), *site.links(older, games)}) == 60
    assert len(site.links(f"/leagues/1/games?bot={quote(ACCENTS)}", games)) == 40


def test_a_fault_links_to_its_moment_in_the_replay_and_to_what_the_bot_was_sent(site, page):
    page.goto(f"{site.url}/leagues/1")
    page.locator(".ranking").get_by_role("link", name=MARKUP).click()
    page.get_by_role("link", name="Older faults").click()
    page.locator(".fault-list a").first.click()
    assert re.search(r"#hand=1&move=\d$", page.url)
    expect(page.locator("#replay-said")).to_contain_text(re.compile("fault", re.I))
    sent = site.open(page.get_by_role("link", name="What the bot was sent").get_attribute("href")).json()
    assert 13 in sent["legal"]


def test_a_browser_downloads_the_standings_and_the_games(site):
    csv, document, lines, archive = map(site.open, site.links("/leagues/1", r"/leagues/1/\w+\.\w+"))
    assert ACCENTS in csv.content.decode("utf-8-sig")
    assert "submitted_at" not in csv.text
    assert "submitted_at" in site.html("/leagues/1/marks.csv", ORGANISER)
    assert {row["name"] for row in document.json()["standings"]} == {"plain", ACCENTS, MARKUP}
    assert len([json.loads(line) for line in lines.content.splitlines()]) == 60
    assert archive.content.startswith(b"PK")


def test_only_a_bots_team_sees_its_address_and_nobody_its_token(site):
    path = f"/bots/{quote(MARKUP)}"
    assert "127.0.0.1" in site.html(path, site.owner)
    assert URL_TOKEN not in site.html(path, site.owner)
    for token in (None, site.rival):
        for public in (path, "/bots", "/leagues/1", site.game, "/leagues/1/games.jsonl"):
            assert not re.search(f"127.0.0.1|{URL_TOKEN}", site.html(public, token)), public


def test_only_a_bots_team_sees_its_log(site):
    site.bot("talker", site.owner, sample="random")
    eventually(lambda: "is listening" in site.html("/logs/talker?version=1", site.owner))
    assert "is listening" in site.html("/bots/talker", site.owner)
    for token, status in ((None, 401), (site.rival, 403)):
        assert "is listening" not in site.html("/bots/talker", token)
        site.open("/logs/talker", token, status)


def test_only_a_bots_team_sees_why_it_was_rejected(site, mock_bot):
    reason = site.enter("broken", mock_bot(lambda call: http({})).url, site.owner)["reason"]
    reason = " ".join(reason.split())
    assert reason in site.words("/bots/broken", site.owner)
    assert "did not qualify" in site.words("/bots/broken", site.rival)
    assert reason not in site.words("/bots/broken", site.rival)


def test_an_open_league_shows_its_entries_and_its_closing_time_in_the_viewers_zone(site, page):
    league = site.league(["plain", ACCENTS], closes_at="2033-05-01T18:00:00+00:00")
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    page.goto(f"{site.url}/leagues/{league}")
    expect(page.locator(".stats time")).to_have_text(re.compile(r"May 2, 2033.* 3:00"))
    expect(page.locator(".entries a")).to_have_text(["plain", ACCENTS, MARKUP])
    expect(page.locator(".entries li").last).to_contain_text("entered by default")
    expect(page.locator(".stats")).to_contain_text(re.compile(r"Estimated duration\s*\d+ second"))
    site.post(f"/leagues/{league}/cancel")
    assert "cancelled before any set" in site.words(f"/leagues/{league}")


def test_a_league_waits_for_a_qualifying_game_and_the_bots_page_shows_the_verdict_by_itself(
    site, gated, page
):
    league = site.league(["plain", gated.name], closes_at="2033-05-01T18:00:00Z", **SHORT)
    site.post("/bots", {"name": gated.name, "url": gated.url})
    site.post(f"/leagues/{league}/start")
    assert "when the qualifying games are over" in site.words(f"/leagues/{league}")
    page.add_init_script(POLL_SOONER)
    page.goto(f"{site.url}/bots/{gated.name}")
    expect(page.locator(".status .badge").first).to_have_text("Checking")
    gated.gate.set()
    expect(page.locator(".status .badge").first).to_have_text("Ready", **WAIT)
    site.finished(league)


def test_a_hidden_league_shows_progress_alone_until_it_is_revealed(site):
    league = site.played(name="Secret final", seed="the typed seed", bots=["plain", ACCENTS])
    path = f"/leagues/{league}"
    [game, _] = site.links(f"{path}/games", f'{path}/games/[^"]+')
    assert "Head to head" in site.words(f"/live{path}")
    site.post(f"{path}/hide")
    for shown in (path, f"/live{path}"):
        assert "Head to head" in site.words(f"{shown}?spoilers=show", ORGANISER)
        words = site.words(f"{shown}?spoilers=show", site.owner)
        assert "2 games" in words and "standings are hidden" in words
        assert "Head to head" not in words and "the typed seed" not in words
        assert hashlib.sha256(b"the typed seed").hexdigest() in words
    for kept in (
        game,
        f"{game}/hands/1/moves/0",
        f"{path}/games",
        f"{path}/games.jsonl",
        f"{path}/final",
        f"{path}/standings.csv",
        f"{path}/standings.json",
        f"/bots/plain?league={league}",
    ):
        site.open(kept, site.owner, 403)
    assert "Secret final" not in site.words("/bots/plain")
    assert "data-live" in site.html(path)
    site.post(f"{path}/reveal")
    assert "the typed seed" in site.words(f"/live{path}")


def test_a_league_in_play_keeps_its_seed_and_an_unchanged_one_is_not_sent_again(site, gated):
    league = site.league(["plain", gated.name], seed="a seed in play", deadline_ms=20_000, **SHORT)
    path = f"/leagues/{league}"
    for shown in (path, f"/live{path}", f"{path}/standings.json"):
        assert "a seed in play" not in site.html(shown, ORGANISER)
    assert "0 of 2 games" in site.words(path)
    unchanged = {"If-None-Match": site.open(f"/live{path}").headers["ETag"]}
    assert site.open(f"/live{path}", status=304, **unchanged).content == b""
    site.post(f"{path}/pause")
    assert "Play is paused" in site.open(f"/live{path}", **unchanged).text
    site.post(f"{path}/cancel")


def test_a_withdrawn_bot_leaves_the_standings_and_added_sets_show_both_seeds(site):
    league = site.played(["plain", ACCENTS, MARKUP])
    assert site.html(f"/leagues/{league}").count('<td class="rank">') == 3
    assert site.call("DELETE", f"/leagues/{league}/entries/{ACCENTS}").ok
    assert site.html(f"/leagues/{league}").count('<td class="rank">') == 2
    assert f"taken out of the ratings: {ACCENTS}." in site.words(f"/leagues/{league}")
    site.post(f"/leagues/{league}/sets", {"sets": 1})
    first, second = site.finished(league)["seeds"]
    assert re.search(f"{first['seed']}.*from round 4{second['seed']}", site.words(f"/leagues/{league}"))


def test_standings_update_in_place_keep_focus_and_scroll_and_outlive_a_restart(site, page):
    league = site.played([MARKUP, "plain", ACCENTS], hidden=True)
    leader, _, last = (row["name"] for row in site.get(f"/leagues/{league}/standings")["standings"])
    page.add_init_script(POLL_SOONER)
    page.context.set_extra_http_headers({"Authorization": f"Bearer {ORGANISER}"})
    page.goto(f"{site.url}/leagues/{league}?spoilers=show")
    page.locator(".ranking").get_by_role("link", name=last).focus()
    page.evaluate("scrollTo(0, 150); window.sameDocument = true")

    site.kill()
    expect(page.get_by_text("The site is not answering")).to_be_visible(**WAIT)
    site.start()
    assert site.call("DELETE", f"/leagues/{league}/entries/{quote(leader, safe='')}").ok
    expect(page.locator(".ranking tbody tr")).to_have_count(2, **WAIT)
    expect(page.get_by_text("The site is not answering")).to_be_hidden()
    expect(page.locator(".ranking").get_by_role("link", name=last)).to_be_focused()
    assert page.evaluate("[scrollY, window.sameDocument]") == [150, True]
    page.problems[:] = [problem for problem in page.problems if "net::ERR_" not in problem]


def test_a_teams_row_stands_out_for_that_team_alone_also_after_an_update(site, page):
    page.add_init_script(POLL_SOONER)
    page.context.set_extra_http_headers({"Authorization": f"Bearer {site.rival}"})
    page.goto(f"{site.url}/leagues/1")
    expect(page.locator(".ranking tbody tr")).to_have_count(3)
    expect(page.locator(".ours")).to_have_count(0)
    league = site.league([MARKUP, "plain"], **SHORT | {"sets": 100_000})
    page.context.set_extra_http_headers({"Authorization": f"Bearer {site.owner}"})
    page.goto(f"{site.url}/leagues/{league}")
    record = page.locator(".ranking .ours .record")
    expect(record).not_to_have_text(record.inner_text(), **WAIT)
    expect(page.locator(".ranking .ours .name a")).to_have_text([MARKUP])
    site.post(f"/leagues/{league}/cancel")


def test_a_visitor_sees_sets_arrive_without_a_reload_and_the_polling_stop_at_the_end(site, mock_bot, page):
    gates = site.enter_stepper("stepper", mock_bot)
    page.add_init_script(POLL_SOONER)
    league = site.league(["stepper", "plain"], deadline_ms=20_000, **SHORT | {"sets": 2})
    page.goto(f"{site.url}/leagues/{league}")
    expect(page.locator(".status")).to_contain_text("0 of 4 games")
    page.evaluate("window.sameDocument = true")
    gates[0].set()
    expect(page.locator(".ranking tbody tr")).to_have_count(2, **WAIT)
    expect(page.locator(".status")).to_contain_text(re.compile(r"Live\s+2 of 4 games\s+About .* left"))
    assert page.evaluate("window.sameDocument")
    gates[1].set()
    expect(page.locator(".status")).to_contain_text("Finished", **WAIT)
    expect(page.locator("[data-live]")).to_have_count(0)


def test_bots_that_no_games_link_yet_get_results_and_no_ratings(site, mock_bot):
    gates = {name: site.enter_stepper(name, mock_bot) for name in ("north", "east", "south", "west")}
    league = site.league([*gates], deadline_ms=20_000, **SHORT)
    for first, _ in gates.values():
        first.set()
    eventually(lambda: "Results so far" in site.words(f"/leagues/{league}"))
    assert "Head to head" not in site.words(f"/leagues/{league}")
    site.post(f"/leagues/{league}/cancel")
    for _, rest in gates.values():
        rest.set()


def test_a_ladder_shows_its_standings_at_one_address(empty_site, mock_bot):
    site, bot = empty_site, mock_bot()
    site.post("/ladders", {"name": "Practice", **SHORT})
    assert "No run has any games yet" in site.words("/ladders/1")
    for run in (1, 2):
        site.enter("one", bot.url)
        eventually(lambda run=run: f"Practice, run {run}" in site.words("/live/ladders/1"))
        site.finished(run)
    assert re.search("waiting for a new version.*is fixed at 1500.*Head to head", site.words("/ladders/1"))
    assert site.links("/ladders/1/runs", r"/leagues/\d+") == ["/leagues/2", "/leagues/1"]
    assert "Version 2 in Practice, run 2" in site.words("/bots/one")
    assert "Version 1 in Practice, run 1" in site.words("/bots/one?league=1")
    site.post("/ladders/1/stop")
    assert "The ladder is stopped" in site.words("/ladders/1")


def test_a_site_that_requires_sign_in_refuses_visitors_on_every_page(site):
    paths = [
        "/",
        "/bots",
        "/bots/plain",
        "/live/bots/plain",
        "/rules",
        "/protocol",
        "/protocol/schemas/info.json",
    ]
    paths += [site.game, f"{site.game}/hands/1/moves/0", "/live/leagues/1", "/leagues/1"]
    paths += [f"/leagues/1/{end}" for end in ("games", "games.jsonl", "standings.csv", "standings.json")]
    site.call("PATCH", "/options", {"require_sign_in": True})
    try:
        for path in paths:
            site.open(path, site.rival)
            assert 'action="/sign-in"' in site.html(path, status=401)
    finally:
        site.call("PATCH", "/options", {"require_sign_in": False})


@pytest.mark.parametrize(
    "path",
    [
        "/leagues/0",
        f"/leagues/{10**30}",
        "/ladders/9",
        "/bots/%00",
        "/leagues/1/games/none",
        "/leagues/1/games?bot=none",
        "/bots/plain?league=999",
        "/protocol/schemas/none.json",
    ],
)
def test_what_is_not_there_is_a_page_that_says_so(site, path):
    assert "Not found" in site.words(path, status=404)


def test_every_page_fits_a_phone_and_keeps_to_the_security_policy(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    for path in (
        "/",
        "/leagues/1",
        "/leagues/1/final",
        "/leagues/1/games",
        site.game,
        "/bots",
        f"/bots/{quote(MARKUP)}?league=1",
        "/rules",
        "/protocol",
    ):
        assert page.goto(site.url + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()


def test_the_protocol_page_offers_every_schema(site):
    links = site.links("/protocol", r"/protocol/schemas/[^\"]+")
    offered = {link.rpartition("/")[2]: site.open(link).content for link in links}
    assert offered == {path.name: path.read_bytes() for path in (ROOT / "protocol/schemas").iterdir()}
    assert 'id="faults"' in site.html("/protocol")
    assert 'id="scoring"' in site.html("/rules")
