import re

import pytest
from jinja2 import Environment
from msgspec import json
from msgspec.structs import replace
from playwright.sync_api import expect

from referee.game.records import Record
from referee.report.pages import install, replay_file
from referee.report.replay import request_at
from tests import browser
from tests.referee.game.playouts import KEPT_RECORDS
from tests.running import ROOT

page = browser.page

GAMES = [json.decode(line, type=Record) for line in KEPT_RECORDS.read_bytes().splitlines()]
FOUR, FORFEITED, THREE, TWO, _, ONE_ABSENT, _, NO_HANDS = GAMES
POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'"

environment = Environment(autoescape=True)
install(environment)
SITE_PAGE = environment.from_string("""{% import "replay_macros.html" as viewer %}<!doctype html><meta charset="utf-8">
<link rel="icon" href="data:,"><link rel="stylesheet" href="/assets/pikk.css"><link rel="stylesheet" href="/assets/replay.css">
<script src="/assets/cards.js"></script>
<script src="/assets/table.js"></script>
<script src="/assets/replay.js"></script>
<script src="/assets/copy-request.js"></script>
<main class="page">{{ viewer.replay(record, [("Game 2", "/other")], "/request/{hand}/{move}") }}</main>""")


def visit(page, record, fragment=""):
    """Open the viewer as a site serves it. The test answers every request itself."""

    def answer(route):
        _, is_asset, name = route.request.url.partition("/assets/")
        if is_asset:
            route.fulfill(path=ROOT / "referee/report/static" / name)
        else:
            route.fulfill(
                body=SITE_PAGE.render(record=record),
                content_type="text/html",
                headers={"Content-Security-Policy": POLICY},
            )

    page.route("**/*", answer)
    page.goto(f"http://localhost/game{fragment}")


def cards(page, within):
    return page.locator(f"{within} [data-card]").evaluate_all("cards => cards.map(card => card.dataset.card)")


def said(page):
    return expect(page.get_by_role("status"))


def at(page, fragment):
    expect(page).to_have_url(re.compile(f"#{fragment}$"))


@pytest.mark.parametrize("record", [FORFEITED, THREE, TWO])
def test_the_table_agrees_with_what_the_bot_was_sent_and_fits_a_phone(page, record):
    page.set_viewport_size({"width": 340, "height": 700})
    move = next(move for move in range(36, 50) if request_at(record, 1, move))
    sent = json.decode(request_at(record, 1, move)[1])
    visit(page, record, f"#hand=1&move={move - 1}")
    assert cards(page, f"[aria-label='Seat {sent['seat']}'] .held") == sent["cards"]
    assert cards(page, ".felt-centre") == (sent["trick"]["cards"] or sent["tricks"][-1]["cards"])
    assert page.locator(".plate-won").all_inner_texts() == [f"Won {won}" for won in sent["tricks_won"]]
    assert page.locator(".plate-bid").all_inner_texts() == [
        f"Bid {bid}" if bid else "Nil" for bid in sent["bids"]
    ]
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_keys_and_buttons_step_by_move_trick_and_hand_and_the_address_follows(page):
    visit(page, FOUR)
    for key in ["ArrowLeft", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    at(page, "hand=1&move=6")
    for name in ["Next hand", "Previous move", "Previous trick"]:
        page.get_by_role("button", name=name).dispatch_event("click")
    at(page, "hand=1&move=55")
    page.get_by_role("slider").fill(page.get_by_role("slider").get_attribute("max"))
    said(page).to_contain_text("alice won, 146 to −120, at the limit of hands.")
    assert page.locator(".felt-scores dd").all_inner_texts() == ["146", "−120"]


def test_autoplay_pauses_and_stops_at_the_end(page):
    page.clock.install()
    visit(page, FOUR, "#hand=2&move=44")
    page.clock.pause_at(4e9)
    page.get_by_label("Speed").select_option("8")
    page.keyboard.press("Space")
    page.clock.run_for(100)
    page.keyboard.press("Space")
    page.clock.run_for(5000)
    at(page, "hand=2&move=46")
    page.keyboard.press("Space")
    page.clock.run_for(2000)
    at(page, "hand=2&move=56")
    expect(page.locator("#replay-play")).to_have_attribute("aria-label", "Play")


def test_the_score_sheet_opens_a_hand_and_the_other_game_keeps_it(page):
    visit(page, FOUR, "#hand=nonsense&move=-7")
    said(page).to_contain_text("Hand 1.")
    page.locator(".sheet tbody tr").nth(1).click()
    page.get_by_role("link", name="Game 2").click()
    expect(page).to_have_url("http://localhost/other#hand=2")
    said(page).to_contain_text("Hand 2.")


def test_a_fault_is_shown_at_its_moment_and_the_third_forfeits(page):
    visit(page, FORFEITED, "#hand=1&move=22")
    said(page).to_contain_text("Fault (timeout): fault 1")
    expect(page.get_by_text("What the bot was sent")).to_have_attribute("href", "/request/1/22")
    expect(page.locator(".plate-out:visible")).to_have_count(0)
    page.get_by_role("link", name="Hand 2, move 2").click()
    said(page).to_contain_text("the referee bids 1. With this fault alice forfeits the game.")
    expect(page.locator(".plate-out:visible")).to_have_count(2)
    page.keyboard.press("ArrowRight")
    said(page).to_have_text("Hand 2 is cut short, and not scored. bob won by forfeit.")


def test_blind_nil_comes_before_the_draw_which_shows_both_cards(page):
    visit(page, TWO, "#hand=3&move=0")
    said(page).to_have_text("alice bids nil blind.")
    page.evaluate("location.hash = 'hand=3&move=21'")
    said(page).to_have_text("alice keeps the 9 of clubs and discards the 6 of diamonds.")
    assert cards(page, ".felt-draw") == TWO.hands[2].stock[40:42]
    assert "9C" in cards(page, ".south .held") and cards(page, ".south .discards")[-1] == "6D"


def test_the_referee_plays_for_an_absent_side(page):
    visit(page, ONE_ABSENT, "#hand=1&move=1")
    said(page).to_have_text("For bob, the referee bids 1.")
    expect(page.get_by_text("What the bot was sent")).to_be_hidden()


def test_a_game_with_no_hands_says_why(page):
    visit(page, NO_HANDS)
    expect(page.locator(".replay")).to_contain_text(
        re.compile("bob won by forfeit.*alice was not answering.*No cards were dealt", re.S)
    )


def test_the_file_needs_no_other_and_keeps_users_text_as_text(page, tmp_path):
    text = "</script><!--<em>Árvíztűrő & co"
    record = replace(
        FORFEITED, seats=[text, "b"] * 2, faults=[replace(f, detail=text) for f in FORFEITED.faults]
    )
    path = tmp_path / "game.html"
    path.write_text(replay_file(record, [(text, "other.html")]), "utf-8")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{path.as_uri()}#hand=1&move=6")
    said(page).to_contain_text(f"Fault (unreachable): {text}For {text} (seat 2)")
    assert (page.locator("em").count(), fetched) == (0, [path.as_uri()])


def test_the_fixture_notices_a_breach_of_the_policy(page):
    visit(page, NO_HANDS)
    with page.expect_console_message(lambda message: message.text.startswith("Content-Security-Policy")):
        page.evaluate("document.body.setAttribute('style', 'color: red')")
    assert page.problems
    page.problems.clear()
