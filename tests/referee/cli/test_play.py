import signal
from contextlib import contextmanager

import psutil
import pytest
import requests
from playwright.sync_api import expect

from tests import browser
from tests.containers import docker
from tests.mock_bot import http
from tests.running import eventually, pikk, records, start_pikk

page = browser.page
pytestmark = pytest.mark.slow
CHOICES = "button[data-move]:enabled"


@contextmanager
def table(out, *arguments):
    """Ctrl-C must then end it, and all that it started."""
    options = ("--no-browser", "--seed", "table", "--deadline-ms", 10_000, "--out", out)
    with start_pikk("play", *arguments, *options) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield address
            started = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0 and "Traceback" not in process.stderr.read()
        eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in started))


def sit_down(page, address):
    page.goto(address)
    page.get_by_label("The bots play").select_option(label="at once")


def play_hand(page, choose):
    while True:
        page.wait_for_selector(f"{CHOICES}, button.primary")
        if page.locator("button.primary").count():
            return
        chosen = page.query_selector(CHOICES)
        choose()
        chosen.wait_for_element_state("hidden")


def rows_of_cards(page):
    tops = "fans => fans.map(fan => new Set([...fan.children].map(card => card.getBoundingClientRect().top)).size)"
    return page.locator(".held").evaluate_all(tops)


def test_a_game_by_mouse_with_a_hint_and_a_reload_is_saved_and_reviewed(page, tmp_path):
    with table(tmp_path, "--rule", "max_hands=1") as address:
        sit_down(page, address)
        page.get_by_role("button", name="Hint").click()
        expect(page.locator("#play-prompt")).to_contain_text("search would bid")
        expect(page.locator(".hinted")).to_have_count(1)
        page.get_by_role("button", name="13", exact=True).click()
        page.wait_for_selector(f".held {CHOICES}")
        legal = page.request.get(f"{address}/state").json()["view"]["turn"]["legal"]
        page.reload()
        expect(page.locator(".south .plate-bid")).to_have_text("Bid 13")
        offered = page.locator(CHOICES).evaluate_all("all => all.map(button => button.dataset.move)")
        assert sorted(offered) == sorted(legal) and len(legal) < 13 == page.locator(".held button").count()
        expect(page.locator(".card-back")).to_have_count(39)
        play_hand(page, lambda: page.locator(CHOICES).last.click())
        expect(page.get_by_role("status")).to_contain_text("heuristic won")
        page.get_by_role("button", name="Review my game").click()
        expect(page.locator(".review-mistakes a").first).to_contain_text("bid 13 better: bid")
        page.get_by_role("link", name="Back to the table").click()
        page.get_by_role("button", name="Play again").click()
        expect(page.locator("#play-prompt")).to_have_text("Your bid:")
    assert pikk("verify", tmp_path / "games.jsonl", "--seed", "table").stdout.startswith("All 1 games")


def test_the_draw_and_blind_nil_by_keyboard_alone(page, tmp_path, mock_bot):
    def choose():
        if page.locator(".bid, [data-move=false]:first-child").count():
            page.keyboard.press("ArrowLeft")  # the last choice: 13, or blind nil
        page.keyboard.press("Enter")

    rules = ("--rule", "max_hands=2", "--rule", "blind_nil=200")
    with table(tmp_path, mock_bot().url, "--players", 2, *rules) as address:
        sit_down(page, address)
        page.get_by_role("button", name="Keep").focus()
        play_hand(page, choose)
        page.keyboard.press("Enter")
        expect(page.locator("#play-prompt")).to_have_text("You may bid nil blind.")
        play_hand(page, choose)
    first, second = records(tmp_path)[0]["hands"]
    assert (first["bids"][0], first["keeps"][::2], second["blind"]) == (13, [True] * 13, [True, False])


def test_on_a_phone_cards_are_tapped_in_one_row_and_a_fault_is_shown(page, tmp_path, mock_bot):
    phone = page.context.browser.new_page(viewport={"width": 340, "height": 700}, has_touch=True)
    bot = mock_bot(lambda call: http({"bid": 99}) if call.number == 1 else None)
    with table(tmp_path, f"<i>odd={bot.url}", "--players", 3, "--rule", "max_hands=1") as address:
        sit_down(phone, address)
        phone.wait_for_selector(CHOICES)
        assert rows_of_cards(phone) == [1, 1, 1]
        play_hand(phone, lambda: phone.locator(CHOICES).first.tap())
        expect(phone.locator("#play-faults")).to_contain_text("<i>odd, seat 1: the bot's move was not legal.")
        assert (phone.evaluate("document.documentElement.scrollWidth"), phone.locator("i").count()) == (
            340,
            0,
        )
        phone.get_by_role("link", name="Replay").tap()
        expect(phone.locator(".held [data-card]")).to_have_count(51)
        assert rows_of_cards(phone) == [1, 1, 1]
    phone.close()


def test_a_finished_trick_stays_on_the_table_for_over_a_second(page, tmp_path, mock_bot):
    with table(tmp_path, mock_bot().url) as address:
        page.clock.install()
        page.goto(address)
        page.get_by_role("button", name="3", exact=True).click()
        page.locator(f".held {CHOICES}").first.click()
        trick = page.locator(".felt-centre [data-card]")
        expect(trick).to_have_count(1)
        page.clock.pause_at(4e9)
        eventually(lambda: trick.count() == 4 or page.clock.run_for(50))
        page.clock.run_for(1000)
        page.wait_for_timeout(300)
        expect(trick).to_have_count(4)
        page.clock.run_for(500)
        expect(trick).not_to_have_count(4)
        expect(page.locator("#play-last [data-card]")).to_have_count(4)


def test_a_page_of_another_site_cannot_make_a_move(page, tmp_path, mock_bot):
    other = mock_bot()
    with table(tmp_path, mock_bot().url) as address:
        page.goto(other.url)
        send = """([url, mode]) => fetch(url, {method: "POST", mode, body: '{"at": 0, "move": 3}',
            headers: {"Content-Type": "application/json"}}).then(reply => reply.type, () => "refused")"""
        tried = [page.evaluate(send, [f"{address}/move", mode]) for mode in ("cors", "no-cors")]
        assert tried == ["refused", "opaque"]
        assert page.request.get(f"{address}/state").json()["view"]["at"] == 0
    page.problems.clear()


def test_a_bot_in_a_container_takes_a_seat_and_is_removed_afterwards(tmp_path, bot_image):
    image = bot_image()
    with table(tmp_path, f"boxed=docker:{image}", "--players", 2, "--rule", "max_hands=1") as address:
        view = requests.get(f"{address}/state").json()["view"]
        while not view["over"]:
            legal = view["turn"].get("legal")
            action, move = ("move", {"move": legal[0]}) if legal else ("advance", {})
            view = requests.post(f"{address}/{action}", json={"at": view["at"]} | move).json()["view"]
        assert docker("ps", "-q", f"--filter=ancestor={image}")
    assert not docker("ps", "-aq", f"--filter=ancestor={image}")
    assert [(game["seats"], game["faults"]) for game in records(tmp_path)] == [(["you", "boxed"], [])]
