import time
from contextlib import closing

import pytest

from protocol.rules import Rules
from referee.conformance.steps import pace
from referee.conformance.trial import try_bot
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.hosting.sources import url_source
from tests.mock_bot import http


@pytest.fixture
def tried(tmp_path):
    with closing(Machine(tmp_path, "tests", 512)) as machine:

        def tried(bot, deadline_ms=20_000, **options):
            conditions = Conditions(Rules(), deadline_ms, trial=True)
            return try_bot(url_source(bot.url), "bot", conditions, machine, **options)

        yield tried


def upset_by_a_negative_score(call):
    return http({}, "500 Oops") if min(call.body["scores"]) < 0 and call.endpoint != "blind" else None


def test_a_bot_is_tried_only_at_the_table_sizes_that_it_declares(mock_bot, tried):
    bot = mock_bot(players=[3])
    assert not tried(bot).failure
    assert {call.body["rules"]["players"] for call in bot.calls if call.body} == {3}


def test_a_trial_at_every_table_size_takes_at_most_110_calls(mock_bot, tried):
    bot = mock_bot()
    assert len(tried(bot).seconds) == bot.decisions <= 110


def test_qualifying_stops_at_the_first_failure(mock_bot, tried):
    trial = tried(mock_bot(upset_by_a_negative_score))
    assert trial.failure is trial.steps[-1]
    assert "with 4 players (a negative score), http_error" in trial.failure.problem


def test_a_check_goes_on_after_a_failure(mock_bot, tried):
    trial = tried(mock_bot(upset_by_a_negative_score), go_on=True)
    assert sum("negative" in step.title for step in trial.steps if step.problem) == 3


def test_a_check_gives_up_on_a_bot_that_never_answers(mock_bot, tried):
    trial = tried(mock_bot(lambda call: call.hang_up()), go_on=True)
    assert [step.fault for step in trial.steps] == [None, *["unreachable"] * 3]


def test_a_bot_without_blind_is_warned_once_and_passes(mock_bot, tried):
    trial = tried(mock_bot(lambda call: http({}, "404 Not Found") if call.endpoint == "blind" else None))
    assert not trial.failure
    assert [step.request[0] for step in trial.steps if step.warning] == ["blind"]


@pytest.mark.parametrize("notify", [True, False])
def test_only_a_bot_that_asks_for_it_gets_end(mock_bot, tried, notify):
    bot = mock_bot(players=[4], notify=notify)
    assert not tried(bot).failure
    assert sum(call.endpoint == "end" for call in bot.calls) == notify


@pytest.mark.slow
def test_one_slow_reply_is_tried_again_and_a_second_is_a_rejection(mock_bot, tried):
    bot = mock_bot(lambda call: time.sleep(0.6 * (call.number == 5)), players=[4])
    trial = tried(bot, deadline_ms=400)
    assert not trial.failure
    assert "A second try was in time" in trial.steps[1].warning
    assert bot.calls[5].body == bot.calls[6].body

    bot = mock_bot(lambda call: time.sleep(0.6 * (call.number in (5, 6))), players=[4])
    assert (tried(bot, deadline_ms=400).failure.fault, bot.decisions) == ("timeout", 6)


def test_the_reason_for_a_rejection_quotes_the_reply(mock_bot, tried):
    assert "db password x" in tried(mock_bot(lambda call: http({"error": "db password x"}))).failure.problem


def test_a_reply_over_four_fifths_of_the_deadline_earns_a_warning():
    assert not pace([0.01, 0.399], 500).warning
    step = pace([0.01, 0.02, 0.401], 500)
    assert step.warning
    assert "20.0 ms at the median and 401.0 ms at the slowest" in step.title
