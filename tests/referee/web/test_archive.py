"""A league's archive, and the turns that its downloads take."""

import io
import posixpath
import re
import zipfile

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import TooManyRequests

from referee.hosting.sources import Source
from referee.report import archive
from referee.service.challenges.challenging import ChallengeDraft, create_challenge
from referee.service.leagues import entries, organising
from referee.service.people.access import ORGANISER
from referee.service.results.archive import league_archive
from referee.web.results.turns import MOST_AT_ONCE, MOST_EACH, Turns
from tests.browser import page  # noqa: F401
from tests.league_site import league_site  # noqa: F401

NAMES = ["../<b>x</b>", "Árvíztűrő", "con"]


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return {name: zipped.read(name).decode() for name in zipped.namelist()}


def fetch(site, league, who=None):
    return unpacked(site.get(f"/api/v1/leagues/{league}/archive.zip", who).data)


def replays(files):
    return {name[6:-5] for name in files if name.startswith("games/")}


def played(site, **settings):
    league = site.league([site.bot(name, f"Student {n}") for n, name in enumerate(NAMES)], **settings)
    return site.play_out(league).id


def test_every_page_is_linked_and_every_link_stays_in_the_archive(site, monkeypatch):
    monkeypatch.setattr(archive, "SETS_PER_PAGE", 2)
    league = played(site, sets=2)
    files = fetch(site, league)
    assert replays(files) == {game["id"] for game in site.games(league)}
    reached, waiting = set(), ["index.html"]
    while waiting:
        reached.add(name := waiting.pop())
        links = re.findall(r'(?:href|src)="(?!data:|#)([^"?]*)', files[name] if name.endswith("html") else "")
        waiting += {posixpath.normpath(posixpath.join(posixpath.dirname(name), to)) for to in links} - reached
    assert reached == files.keys()
    assert [files[f"lists/games-{n}.html"].count('class="game"') for n in (1, 2, 3)] == [4, 4, 4]
    assert not [name for name, text in files.items() if name.endswith("html") and "<b>x" in text]


def test_it_holds_no_team_no_faults_text_and_no_secret_seed(site):
    site.silent.add("con")
    league = played(site, hidden=True)
    assert "was refused" in str(site.games(league))
    site.get(f"/api/v1/leagues/{league}/archive.zip", "Student 0", status=403)
    site.get(f"/leagues/{league}/archive.zip", status=403)
    hidden = "".join(fetch(site, league, "organiser").values())
    site.do(organising.reveal, league)
    seed = site.view(league).seeds[0].seed
    assert [text for text in ("Student", "was refused", seed) if text in hidden] == []
    assert "could not be reached" in hidden
    assert seed in fetch(site, league)["index.html"]


def test_a_challenges_archive_is_for_its_teams_alone(site):
    for name, team in ("one", "a"), ("two", "a"), ("three", "b"):
        site.bot(name, team, source=Source("sample", "random"))
    challenge = site.do(create_challenge, ChallengeDraft("one", "two", sets=1), actor=site.team("a")).id
    site.play_out(challenge)
    assert len(replays(fetch(site, challenge, "a"))) == 2
    for stranger in None, "b":
        site.get(f"/api/v1/leagues/{challenge}/archive.zip", stranger, status=404)
        site.get(f"/leagues/{challenge}/final", stranger, status=404)


def test_it_has_the_games_that_its_standings_count(site):
    league = site.league(site.bots("abc"), sets=3)
    assert replays(fetch(site, league)) == set()
    site.play_until(lambda: site.view(league).games_done >= 6)
    site.do(entries.withdraw, league, "c")
    pieces, before = league_archive(site.site, ORGANISER, league), site.games(league)
    site.play_out(league)
    files = unpacked(b"".join(pieces))
    assert 0 < len(before) < len(site.games(league))
    assert replays(files) == {game["id"] for game in before}
    assert "final.html" not in files


@pytest.mark.slow
def test_a_replay_is_watched_from_disk_without_spoilers(site, page, tmp_path):  # noqa: F811
    league = played(site, rules={"max_hands": 2})
    zipfile.ZipFile(io.BytesIO(site.get(f"/leagues/{league}/archive.zip").data)).extractall(tmp_path / "out")
    page.context.set_offline(True)
    page.goto((tmp_path / "out" / "index.html").as_uri())
    expect(page.locator(".ranking tbody tr")).to_have_count(3)
    page.get_by_role("link", name="Games and replays").click()
    expect(page.locator(".game b:visible")).to_have_count(12)
    page.get_by_label("No spoilers").check()
    expect(page.locator(".game b:visible")).to_have_count(0)
    page.locator(".game").first.click()
    expect(page.locator("#replay-hand")).to_have_text("Hand 1")
    expect(page.locator(".held .playing-card")).to_have_count(52)
    told = page.locator(":is(#replay-outcome, #replay-scrubber, .sheet tbody tr):visible")
    expect(told).to_have_count(0)
    page.keyboard.press("Shift+ArrowDown")
    expect(told).to_have_count(1)
    page.keyboard.press("Shift+ArrowDown")
    expect(told).to_have_count(4)


class Clock:
    now = 0.0

    def __init__(self):
        self.rests = []
        self.turns = Turns(lambda: self.now, self.rests.append)

    def download(self, who):
        def pieces():
            for piece in b"a", b"b":
                self.now += 1 / 32
                yield piece

        return self.turns.paced(who, pieces)


def test_a_download_rests_for_as_long_as_it_worked():
    clock = Clock()
    assert b"".join(clock.download("one")) == b"ab"
    assert sum(clock.rests) == clock.now == 1 / 16


def test_downloads_are_limited_for_each_reader_and_for_the_site():
    clock = Clock()
    own = [clock.download("greedy") for _ in range(MOST_EACH)]
    with pytest.raises(TooManyRequests):
        clock.download("greedy")
    for other in range(MOST_AT_ONCE - MOST_EACH):
        clock.download(other)
    with pytest.raises(TooManyRequests):
        clock.download("late")
    list(own[0])
    assert b"".join(clock.download("late")) == b"ab"


def test_readers_who_stop_reading_hold_up_nobody():
    clock = Clock()
    stalled = [clock.download(reader) for reader in range(MOST_AT_ONCE)]
    assert {next(download) for download in stalled} == {b"a"}
    clock.now += 2
    assert b"".join(clock.download("late")) == b"ab"
    assert {next(download) for download in stalled} == {b"b"}
