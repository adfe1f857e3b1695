"""Which uploads are kept. No engine is needed: the versions are given their verdicts here."""

import io
import threading
from types import SimpleNamespace

import pytest

from referee.errors import Conflict
from referee.service.bots import uploads, versions
from referee.service.bots.cleaner import LATEST_SECONDS, SOONEST_SECONDS, Cleaner
from referee.service.bots.retention import free_uploads, wanted_sources
from referee.service.bots.versions import read_log
from referee.service.leagues.eligibility import playing_versions
from referee.service.options import OptionChanges, change_options
from referee.service.people.access import ORGANISER
from tests.referee.service.bots.stored_site import add, enter, image
from tests.uploading import sha256


def kept(site):
    """On the disk, and in the engine."""
    free_uploads(site)
    return site.uploads.digests(), {source.value for source in wanted_sources(site)}


def test_the_newest_ready_image_and_those_being_checked_are_kept(site):
    _, ready, _, checking = (
        add(site, image(str(number)), status)
        for number, status in enumerate(["ready", "ready", "rejected", "checking"])
    )
    assert kept(site) == ({ready, checking}, {ready, checking})


def test_a_copy_of_a_sample_bot_does_not_cost_a_team_the_image_that_still_plays(site):
    own = add(site, image("own"))
    uploads.submit(site, site.team, versions.Submission("bot", sample="random"))
    with site.database.write() as session:
        versions.find_version(session, "bot", 2).status = "ready"
    assert playing_versions(site, ["bot"]) == {"bot": 1}
    assert kept(site) == ({own}, {own})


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


def test_a_file_that_the_database_does_not_know_is_kept_and_reported(site, caplog):
    site.uploads.path(unknown := sha256(b"x")).write_bytes(b"x")
    add(site, image("spent"), "rejected")
    Cleaner(site, SimpleNamespace(keep_only_images=list)).clean()
    assert site.uploads.digests() == {unknown}
    assert "does not know 1 of the files" in caplog.text


def test_a_log_that_the_database_does_not_know_is_kept_but_shown_to_no_team(site):
    add(site, b"print(1)")
    (site.logs / "version-1.log").write_text("ours")
    (site.logs / "version-2.log").write_text("another team's")
    Cleaner(site, None)
    add(site, b"print(2)")
    assert [read_log(site, site.team, "bot", number) for number in (1, 2)] == ["ours", ""]
    assert {path.read_text() for path in site.logs.iterdir()} == {"ours", "another team's"}


def test_the_cleaner_works_soon_after_a_change_and_seldom_without_one(site):
    asked, clock = [], SimpleNamespace(now=0)
    cleaner = Cleaner(site, SimpleNamespace(keep_only_images=asked.append), lambda: clock.now)

    def cleans_after(seconds):
        asked.clear()
        clock.now += seconds
        cleaner.clean()
        return [{source.value for source in wanted} for wanted in asked]

    assert cleans_after(0) == [set()]
    add(site, image("old"))
    new = add(site, image("new"))
    assert cleans_after(SOONEST_SECONDS - 1) == []
    assert (cleans_after(1), site.uploads.digests()) == ([{new}], {new})
    assert cleans_after(LATEST_SECONDS - 1) == []
    assert cleans_after(1) == [{new}]


def test_an_upload_over_the_quota_first_frees_what_it_can(site):
    change_options(site, ORGANISER, OptionChanges(quota_mb=1))
    add(site, image("a" * 600_000), "rejected")
    add(site, image("b" * 600_000))
    with pytest.raises(Conflict, match="quota of 1 MB"):
        add(site, image("c" * 600_000))
    assert site.uploads.digests() == {sha256(image("b" * 600_000))}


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
