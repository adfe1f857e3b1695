"""A class contest from the browser alone, in Chromium against a real `pikk serve`."""

import csv
import re
import threading
import zipfile
from datetime import UTC, datetime
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from tests.browser import page  # noqa: F401
from tests.mock_bot import http

PHONE = {"width": 375, "height": 700}
ROSTER = "\ufeffTeam;Student ID\r\nÁrvíztűrő;00123\r\nTeam B;00124\r\n".encode()
expect.set_options(timeout=30_000)


@pytest.fixture
def visit(page):  # noqa: F811
    """Opens an address in another person's browser."""
    contexts = []

    def open_address(address, **options):
        contexts.append(page.context.browser.new_context(**options))
        other = contexts[-1].new_page()
        other.on("pageerror", lambda error: page.problems.append(str(error)))
        other.goto(address)
        return other

    yield open_address
    for context in contexts:
        context.close()


def press(person, name):
    person.get_by_role("button", name=name, exact=True).click()


def follow(person, name):
    person.get_by_role("link", name=name, exact=True).first.click()


def unfold(person, name):
    person.locator("summary", has_text=name).click()


def download(person, link):
    with person.expect_download() as started:
        follow(person, link)
    return started.value.path()


def rows_of(person, link):
    return list(csv.DictReader(download(person, link).read_text("utf-8-sig").splitlines()))


def submit(team, name, url):
    team.get_by_label("Bot name").fill(name)
    team.get_by_label("A server that you run").check()
    team.get_by_label("URL", exact=True).fill(url)
    press(team, "Submit the bot")


def short_games(organiser, sets, hands):
    organiser.get_by_label("Sets per pairing").fill(str(sets))
    organiser.get_by_label("Deadline per move").fill("60000")
    unfold(organiser, "House rules")
    organiser.get_by_label("Most hands").fill(str(hands))


def test_a_teacher_runs_a_contest_from_the_roster_to_the_archive(serve, page, visit, mock_bot, tmp_path):  # noqa: F811
    served, organiser = serve("--workers", 1), page
    organiser.goto(served.sign_in_link)
    assert organiser.url == f"{served.url}/organiser"
    follow(organiser, "Site and assistants")
    organiser.get_by_label("Hosts allowed").fill("127.0.0.1")
    organiser.get_by_label("Qualifying deadline").fill("60000")
    press(organiser, "Save the options")
    expect(organiser.get_by_text("The options are saved.")).to_be_visible()

    organiser.get_by_label("Rules, dates and announcements").fill("The final is in **week three**.")
    press(organiser, "Save the text")

    # Week one: the teams arrive. One comes from the roster, and another by invitation.
    follow(organiser, "Teams")
    organiser.get_by_label("Roster file").set_input_files(
        {"name": "class.csv", "mimeType": "text/csv", "buffer": ROSTER}
    )
    press(organiser, "Preview the roster")
    press(organiser, "Import the roster")
    links = {row["team"]: row["sign_in_link"] for row in rows_of(organiser, "Download as CSV")}
    listed = visit(links["Árvíztűrő"], java_script_enabled=False)
    follow(organiser, "Back to the teams")
    press(organiser, "Make a link")
    invited = visit(organiser.get_by_label("Invitation link").input_value(), viewport=PHONE)
    invited.get_by_label("Team name").fill("Team C")
    press(invited, "Make the team")
    token = invited.get_by_label("Token").input_value()
    assert invited.get_by_label("Sign-in link").input_value() == f"{served.url}/sign-in/{token}"
    follow(invited, "Go to your bots")

    # The bot answers only while the gate is open, so each state lasts until it has been seen.
    gate = threading.Event()
    submit(invited, "ace", mock_bot(lambda call: http({"bid": 14})).url)
    expect(invited.locator("#bots")).to_contain_text(re.compile("Rejected.*14", re.DOTALL))
    submit(invited, "ace", mock_bot(lambda call: gate.wait() and None).url)
    expect(invited.locator("#bots")).to_contain_text(re.compile("Version 2.*Checking", re.DOTALL))
    gate.set()
    expect(invited.locator("#bots")).to_contain_text("Ready")
    submit(listed, "king", mock_bot().url)

    # Week two: they practise on a ladder.
    assert served.verdict("king")["status"] == "ready"
    follow(organiser, "Organiser")
    follow(organiser, "New practice ladder")
    organiser.get_by_label("Ladder name").fill("Practice")
    for sample in ("random", "search"):
        organiser.get_by_label(sample, exact=True).uncheck()
    short_games(organiser, sets=1, hands=1)
    press(organiser, "Create the ladder")
    invited.goto(served.url)
    expect(invited.locator(".prose strong")).to_have_text("week three")
    follow(invited, "Practice")
    expect(invited.locator(".ranking .ours .name a")).to_have_text("ace")
    expect(organiser.get_by_text("waiting for a new version")).to_be_visible()
    gate.clear()

    # Week three: a hidden league.
    follow(organiser, "Organiser")
    follow(organiser, "New league")
    organiser.get_by_label("League name").fill("Final")
    organiser.get_by_label("Open for entries").check()
    organiser.get_by_label("random", exact=True).check()
    short_games(organiser, sets=2, hands=2)
    organiser.get_by_label("Hide the standings").check()
    press(organiser, "Create the league")
    expect(organiser.get_by_role("heading", name="Final")).to_be_visible()
    for team, bot in [(invited, "ace"), (listed, "king")]:
        team.goto(f"{served.url}/team")
        press(team, "Enter")
        expect(team.get_by_role("button", name=f"Withdraw {bot}")).to_be_visible()

    assert served.verdict("random (sample)")["status"] == "ready"
    organiser.reload()
    unfold(organiser, "Start now")
    press(organiser, "Close the entries and start")
    press(organiser, "Pause")
    expect(organiser.get_by_text("Play is paused")).to_be_visible()
    press(organiser, "Resume")
    expect(organiser.get_by_role("button", name="Pause")).to_be_visible()
    gate.set()
    expect(organiser.locator("#league-head")).to_contain_text("Finished")
    for person in organiser, invited:
        expect(person.get_by_text("The standings are hidden")).to_be_visible()

    # The final, which the organiser too sees for the first time.
    standings = served.get(f"{urlparse(organiser.url).path}/standings")["standings"]
    winner = next(row["team"] for row in standings if row["team"])
    follow(organiser, "Present the final")
    publish = organiser.get_by_role("button", name="Publish the results")
    expect(organiser.locator("#final-stage .veiled").first).to_be_visible()
    while not publish.is_visible():
        expect(organiser.locator(".final-plinth.place-1.taken")).to_have_count(0)
        organiser.keyboard.press("PageDown")
    expect(organiser.locator(".final-plinth.place-1")).to_contain_text(winner)
    publish.click()
    expect(organiser.locator(".ranking tbody tr")).to_have_count(3)
    invited.locator(".ranking").get_by_role("link", name="ace").click()
    follow(invited, "Watch its 8 games")
    invited.locator("a.game").first.click()
    expect(invited.locator(".replay")).to_be_visible()

    # Afterwards: the marks and the archive.
    unfold(organiser, "Marks")
    marks = {row["bot"]: row for row in rows_of(organiser, "marks.csv")}
    assert (marks["king"]["team"], marks["king"]["Student ID"]) == ("Árvíztűrő", "00123")
    assert (marks["ace"]["team"], marks["ace"]["version"], marks["ace"]["games"]) == ("Team C", "2", "8")
    press(invited, "Sign out")
    expect(invited.get_by_role("heading", name="Sign in")).to_be_visible()
    with zipfile.ZipFile(download(organiser, "archive.zip")) as archive:
        archive.extractall(tmp_path / "archive")
        assert not [
            name
            for name in archive.namelist()
            if re.search("Árvíztűrő|Student ID", archive.read(name).decode())
        ]
    served.stop()
    organiser.goto((tmp_path / "archive" / "index.html").as_uri())
    follow(organiser, "king")
    expect(organiser.locator("a.game")).to_have_count(8)
    organiser.locator("a.game").first.click()
    expect(organiser.locator(".held .playing-card")).to_have_count(52)


def test_the_league_form_ticks_all_estimates_and_closes_in_the_browsers_time_zone(serve, visit):
    served, year = serve("--workers", 1), datetime.now(UTC).year + 1
    for name in ("ace", "king"):
        served.bot(name, sample="random")
    organiser = visit(served.sign_in_link, timezone_id="America/New_York")
    follow(organiser, "New league")
    organiser.get_by_label("League name").fill("Final")
    organiser.get_by_label("Select all").check()
    expect(organiser.get_by_role("status")).to_contain_text("it should take")
    organiser.get_by_label("Open for entries").check()
    organiser.get_by_label("Closing time").fill(f"{year}-01-15T18:00")
    press(organiser, "Create the league")
    organiser.wait_for_url("**/leagues/1")
    league = served.get("/leagues/1")
    assert datetime.fromisoformat(league["closes_at"]) == datetime(year, 1, 15, 23, tzinfo=UTC)
    assert [entry["name"] for entry in league["entries"]] == ["ace", "king"]
