import pytest

pytest.register_assert_rewrite("tests.running", "tests.serving")

from tests.mock_bot import MockBot  # noqa: E402
from tests.serving import Served  # noqa: E402


@pytest.fixture
def mock_bot():
    started = []

    def start(*script, **info):
        started.append(MockBot(*script, **info))
        return started[-1]

    yield start
    for bot in started:
        bot.stop()


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(*options, data=tmp_path / "data", env=None):
        started.append(Served(data, *options, env=env))
        return started[-1]

    yield start
    for served in started:
        if served.process.poll() is None:
            served.stop()
        assert "Traceback" not in served.errors(), served.errors()
