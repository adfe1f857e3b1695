"""Whose version is checked when. The test is the clock, the trial and the threads."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from referee.conformance.trial import Step, Trial
from referee.errors import DamagedUpload, RefereeFailure
from referee.hosting.containers.diagnosis import advice
from referee.service.bots import qualifier
from referee.service.bots.choices import check_again
from referee.service.bots.qualifier import REPLACED, RETRY_SECONDS, Qualifier
from referee.service.bots.uploads import submit
from referee.service.bots.versions import Submission, get_bot
from referee.service.leagues.organising import LeagueDraft, create_league
from referee.service.people.access import ORGANISER
from tests.mock_bot import http
from tests.referee.service.bots.stored_site import add, enter, image, new_team


class Games:
    def __init__(self, site):
        self.site, self.now, self.started, self.marks = site, 0, [], {}
        self.qualifier = Qualifier(
            site, None, SimpleNamespace(bot_memory=2**29), self._trial, lambda: self.now, self.started.append
        )

    def submit(self, *marks, name="bot", team=None):
        for mark in marks:
            self.marks[add(self.site, f"# {mark}".encode(), "checking", name, team)] = mark

    def _trial(self, source, log_name, conditions, machine, without):
        self._played = self.marks.get(source.value)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return Trial(steps=[Step("It plays", self._outcome)], seconds=[0.001])

    def playing(self):
        self.now += 0.001
        self.qualifier.dispatch()
        return len(self.started)

    def finish(self, outcome=None):
        """End the game that began first, with a problem or an error. Gives its version's mark."""
        assert self.playing()
        self._outcome = outcome
        self.started.pop(0)()
        return self._played

    def version(self, number):
        return get_bot(self.site, ORGANISER, "bot", number)

    def statuses(self, count):
        assert not self.playing()
        return [self.version(number + 1).status for number in range(count)]


@pytest.fixture
def games(site):
    return Games(site)


def test_a_team_has_one_game_at_a_time_and_another_team_does_not_wait_for_it(games, site):
    for name in "abcdef":
        games.submit(name, name=name)
    assert games.playing() == 1
    games.submit("other", name="other", team=new_team(site, "Other"))
    assert games.playing() == 2
    assert [games.finish() for _ in range(3)] == ["a", "other", "b"]


def test_teams_take_turns_when_there_is_no_room_for_all(games, site, monkeypatch):
    monkeypatch.setattr(qualifier, "THREADS", 1)
    other = new_team(site, "Other")
    for name in ("a1", "a2", "a3", "b1", "b2"):
        games.submit(name, name=name, team=other if name[0] == "b" else None)
    assert [games.finish() for _ in range(5)] == ["a1", "b1", "a2", "b2", "a3"]


def test_a_replaced_version_is_not_checked_once_a_newer_one_is_ready(games):
    games.submit(1, 2, 3)
    assert games.finish() == 3
    assert games.statuses(3) == ["rejected", "rejected", "ready"]
    assert games.version(1).reason == REPLACED


def test_a_replaced_version_is_checked_if_the_newer_one_is_rejected(games):
    games.submit(1, 2, 3)
    assert [games.finish("wrong port"), games.finish()] == [3, 2]
    assert games.statuses(3) == ["rejected", "ready", "rejected"]


def test_the_same_file_sent_six_times_plays_once(games):
    games.submit(*[1] * 6)
    games.finish("wrong port")
    assert games.statuses(6) == ["rejected"] * 6
    assert games.version(1).reason == "wrong port"


def test_a_closed_league_gets_verdicts_on_all_that_it_might_field_at_once(games, site):
    games.submit(1, 2, 3)
    enter(site, "open")
    games.submit("late")
    assert games.playing() == 3
    assert [games.finish("wrong port"), games.finish(), games.finish(), games.finish()] == [3, 2, 1, "late"]


def test_a_ladders_run_lets_no_team_jump_the_queue(games, site):
    games.submit(1, 2, 3)
    enter(site, "open", ladder=True)
    assert games.finish() == 3
    assert games.statuses(3) == ["rejected", "rejected", "ready"]


def test_a_version_that_a_closed_league_would_field_is_checked_though_a_later_one_is_ready(games, site):
    games.submit(1)
    enter(site, "open")
    add(site, b"# late")
    assert games.finish() == 1
    assert games.statuses(2) == ["ready", "ready"]


@pytest.mark.parametrize("error", [RefereeFailure("Docker is away."), KeyError("our own bug")], ids=repr)
def test_our_own_failure_is_tried_again_and_then_ends_without_blame(games, error):
    games.submit(1)
    for seconds in RETRY_SECONDS:
        games.finish(error)
        assert games.statuses(1) == ["checking"]
        games.now += seconds
    games.finish(error)
    assert "not the bot's fault" in games.version(1).reason


def test_a_damaged_upload_blames_no_team_and_the_organiser_is_told_which_bot(games, caplog):
    games.submit(1)
    games.finish(DamagedUpload("The stored upload is missing."))
    assert "not the bot's fault. The site's copy of the file is damaged" in games.version(1).reason
    assert "Version 1 of bot cannot be checked. The stored upload is missing." in caplog.text


def test_a_game_that_our_own_stop_ends_gives_no_verdict(games):
    games.submit(1)
    games.qualifier.stopping = True
    games.finish("it exited")
    assert games.version(1).status == "checking"


@pytest.mark.parametrize(
    ("output", "for_image"),
    [
        (b"Permission denied", "RUN chmod"),
        (b"Exec format error", "--platform"),
        (b"Read-only file system", "VOLUME"),
        (b"Network is unreachable", "the image"),
        (b"", "command"),
    ],
)
def test_advice_fits_the_kind_of_upload(games, site, output, for_image):
    problem = advice(output, ended=True, out_of_memory=False, ports=set())
    games.submit(1)
    games.finish(problem)
    add(site, image("built"), "checking")
    games.finish(problem)
    assert [for_image in games.version(number).reason for number in (1, 2)] == [False, True]


def test_a_version_that_is_checked_again_gets_its_game_although_a_newer_one_is_ready(games, site):
    games.submit("first")
    games.finish("It was late.")
    games.submit("second")
    games.finish()
    check_again(site, site.team, "bot", 1)
    assert games.finish() == "first"
    assert games.statuses(2) == ["ready", "ready"]


@pytest.mark.parametrize(("in_use", "status", "players"), [(4, "ready", [2, 4]), (3, "rejected", [2, 3, 4])])
def test_only_a_table_size_in_use_can_reject_a_version(site, mock_bot, in_use, status, players):
    bot = mock_bot(
        lambda call: http({}) if call.body and call.body["rules"]["players"] == 3 else None, players=[2, 3, 4]
    )
    create_league(site, ORGANISER, LeagueDraft("Open", rules={"players": in_use}, deadline_ms=20_000))
    submit(site, ORGANISER, Submission("bot", url=bot.url))
    dispatcher = SimpleNamespace(share_of=lambda source: nullcontext())
    Qualifier(site, dispatcher, SimpleNamespace(bot_memory=2**29), start=lambda job: job()).dispatch()
    version = get_bot(site, ORGANISER, "bot")
    assert (version.status, version.players) == (status, players)
    assert "with 3 players" in (version.reason or version.remark)
