import pytest

from tests.mock_bot import MockBot

pytest.register_assert_rewrite("tests.running")


@pytest.fixture
def mock_bot():
    started = []

    def start(*script, **info):
        started.append(MockBot(*script, **info))
        return started[-1]

    yield start
    for bot in started:
        bot.stop()
