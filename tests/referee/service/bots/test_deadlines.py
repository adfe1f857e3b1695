"""Which leagues a new version is told that it missed."""

from datetime import timedelta

import pytest

from referee.service.bots import uploads
from referee.service.bots.versions import Submission
from referee.store.columns import now
from tests.referee.service.bots.stored_site import add, enter, new_team


def submit(site, name="bot", arrived=None):
    return uploads.submit(site, site.team, Submission(name, sample="random"), arrived=arrived)


@pytest.mark.parametrize(
    ("league", "missed"),
    [
        ({"status": "open", "closes_in": 1}, False),
        ({"status": "open"}, True),
        ({"status": "running", "closes_in": -1}, True),
        ({"status": "finished"}, True),
        ({"status": "finished", "closes_in": -1}, False),
        ({"status": "running", "ladder": True}, False),
    ],
    ids=str,
)
def test_a_version_is_told_of_a_league_that_plays_an_earlier_one(site, league, missed):
    add(site, b"print(1)")
    enter(site, **league)
    submitted = submit(site)
    assert [league.name for league in submitted.missed_leagues] == ["L"] * missed
    assert ("entries had closed" in submitted.warning) == missed


def test_a_version_that_arrived_before_the_close_misses_nothing(site):
    add(site, b"print(1)")
    arrived = now() - timedelta(seconds=1)
    enter(site, "open")
    submitted = submit(site, arrived=arrived)
    assert (submitted.submitted_at, submitted.missed_leagues) == (arrived, [])


def test_a_team_with_no_entry_is_told_of_a_league_that_has_just_closed(site):
    add(site, b"print(1)")
    enter(site, "open")
    assert submit(site, "a second bot").missed_leagues == []
    site.team = new_team(site, "Too late")
    assert submit(site, "a first bot").warning.endswith("does not play in: L.")
