"""Which uploads are kept. No engine is needed: the versions are given their verdicts here."""

import io
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from referee.errors import Conflict
from referee.league.settings import check_settings
from referee.service.bots import platform, uploads, versions
from referee.service.bots.retention import free_uploads, wanted_sources
from referee.service.leagues.ladders import LadderDraft, create_ladder
from referee.service.options import OptionChanges, change_options
from referee.service.people import teams
from referee.service.people.access import ORGANISER, identify
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Entry, League
from tests.uploading import sha256, tiny_image


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "architecture", lambda: "amd64")
    with closing(Site(tmp_path)) as site:
        site.team = identify(site, teams.create_team(site, ORGANISER, "Team").token)
        yield site


def image(mark):
    return tiny_image("amd64", mark.encode())


def add(site, content, status="ready", name="bot"):
    uploads.submit(site, site.team, versions.Submission(name), io.BytesIO(content))
    with site.database.write() as session:
        versions.find_version(session, name, None).status = status
    return sha256(content)


def enter(site, status, ladder=None, closes_in=0):
    """A league with the bot's newest version, which is fixed unless the league is open."""
    ladder_id = ladder and create_ladder(site, ORGANISER, LadderDraft("Ladder")).id
    league = League(name="L", status=status, settings=check_settings({}, 1, None), seeds=[], hidden=False)
    league.entries_per_team, league.ladder_id = 1, ladder_id
    league.closes_at, league.ended_at = now() + timedelta(closes_in), now() if status == "finished" else None
    with site.database.write() as session:
        version = versions.find_version(session, "bot", None)
        session.add(league)
        session.flush()
        session.add(
            Entry(league_id=league.id, bot=version.bot, version=None if status == "open" else version)
        )


def kept(site):
    """On the disk, and in the engine."""
    free_uploads(site)
    return {path.name for path in site.uploads.folder.iterdir()}, {
        source.value for source in wanted_sources(site)
    }


def test_the_newest_ready_image_and_those_being_checked_are_kept(site):
    _, ready, _, checking = (
        add(site, image(str(number)), status)
        for number, status in enumerate(["ready", "ready", "rejected", "checking"])
    )
    assert kept(site) == ({ready, checking}, {ready, checking})


def test_python_source_stays_on_the_disk_for_good(site):
    old, bad, new = add(site, b"print(1)"), add(site, b"print(2)", "rejected"), add(site, b"print(3)")
    assert kept(site) == ({old, bad, new}, {new})


def test_a_shared_file_stays_while_either_version_needs_it(site):
    shared = add(site, image("same"), "rejected")
    add(site, image("same"), name="twin")
    assert kept(site) == ({shared}, {shared})


@pytest.mark.parametrize(
    ("league", "on_disk", "in_engine"),
    [
        ({"status": "paused"}, True, True),
        ({"status": "finished"}, True, False),
        ({"status": "running", "ladder": True}, True, True),
        ({"status": "finished", "ladder": True}, False, False),
        ({"status": "open"}, True, True),
        ({"status": "open", "closes_in": 1}, False, False),
    ],
    ids=str,
)
def test_a_superseded_image_stays_while_a_league_may_play_it(site, league, on_disk, in_engine):
    old = add(site, image("old"))
    enter(site, **league)
    add(site, image("new"))
    assert [old in place for place in kept(site)] == [on_disk, in_engine]


def test_a_closed_league_keeps_the_image_that_it_would_fall_back_on(site):
    fallback = add(site, image("old"))
    add(site, image("in time"), "checking")
    enter(site, "open")
    add(site, image("late"))
    assert fallback in kept(site)[0]


def test_a_file_that_a_crash_left_without_its_version_is_removed(site):
    (site.uploads.folder / sha256(b"x")).write_bytes(b"x")
    assert kept(site) == (set(), set())


def test_an_upload_over_the_quota_first_frees_what_it_can(site):
    change_options(site, ORGANISER, OptionChanges(quota_mb=1))
    add(site, image("a" * 600_000), "rejected")
    add(site, image("b" * 600_000))
    with pytest.raises(Conflict, match="quota of 1 MB"):
        add(site, image("c" * 600_000))


def test_a_team_has_one_upload_in_hand_at_a_time(site):
    reading, go_on = threading.Event(), threading.Event()

    class Slow(io.BytesIO):
        def read(self, size):
            reading.set()
            go_on.wait()
            return super().read(size)

    arguments = site, site.team, versions.Submission("slow"), Slow(b"print(1)")
    (first := threading.Thread(target=uploads.submit, args=arguments, daemon=True)).start()
    reading.wait()
    with pytest.raises(Conflict, match="another upload"):
        add(site, b"print(2)")
    go_on.set()
    first.join()
    add(site, b"print(2)")
