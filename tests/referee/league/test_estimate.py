import pytest

from protocol.messages import Info
from referee.hosting.sources import Source
from referee.league.batch import Entrant
from referee.league.estimate import estimate_seconds
from referee.league.settings import Settings


def hours(source, count, slots, deadline_ms=1000):
    entrants = [Entrant(str(index), source, Info(1)) for index in range(count)]
    reply_ms = {entrant.name: 1000 for entrant in entrants}
    return (
        estimate_seconds(entrants, reply_ms, Settings(sets=1, deadline_ms=deadline_ms), slots, min(slots, 8))
        / 3600
    )


def test_sixty_bots_that_use_a_full_second_need_sixty_hours_on_eight_cores():
    assert hours(Source("sample", "random"), 60, 8) == pytest.approx(60, rel=0.05)


def test_more_workers_help_only_while_there_are_cores_or_concurrency_to_use():
    hosted, remote = Source("sample", "random"), Source("url", "http://example.org")
    assert hours(hosted, 60, 64) == hours(hosted, 60, 8)
    assert hours(remote, 4, 64) == pytest.approx(hours(remote, 4, 2), rel=0.01)


def test_no_bot_takes_longer_than_the_deadline():
    assert hours(Source("sample", "random"), 60, 8, deadline_ms=500) == pytest.approx(30, rel=0.05)
