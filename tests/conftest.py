import gc
import os
import sys

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does: idle threads only take CPU
pytest.register_assert_rewrite("tests.running", "tests.serving")

from tests.containers import base_image, bot_image  # noqa: E402, F401
from tests.databases import postgresql, postgresql_url, redis  # noqa: E402, F401
from tests.mock_bot import MockBot  # noqa: E402
from tests.serving import Served  # noqa: E402

_LONGEST = (
    "test_failures",
    "test_compose",
    "test_uploads",
    "containers",
    "test_init",
    "test_tutorial",
    "service",
)


_SLOW_FIXTURES = {"base_image", "browser", "postgresql", "redis", "serve"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("alone"):
            item.add_marker("slow")
    items.sort(key=_turn)


def _turn(item):
    """The longest files start first, so that none is left running by itself at the end.

    The file whose tests run alone comes last, when they have no long test to wait for.
    """
    file = item.nodeid.partition("::")[0]
    if file.endswith("test_fair_time.py"):
        return len(_LONGEST) + 1 + bool(item.get_closest_marker("alone"))
    return next((i for i, word in enumerate(_LONGEST) if word in file), len(_LONGEST))


@pytest.fixture
def mock_bot():
    # The mock bots run in this process, where a full collection of earlier tests' objects would time them out.
    gc.freeze()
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


@pytest.fixture(autouse=True)
def _turns(request, tmp_path_factory):
    """Tests run side by side, except those marked `alone`."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    folder = tmp_path_factory.getbasetemp().parent
    with (folder / "queue.lock").open("w") as queue, (folder / "turn.lock").open("w") as turn:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield
