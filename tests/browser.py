"""Chromium, for tests of pages. Import the `page` fixture into a `conftest.py` or a test module."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.running import need

WATCH_THE_POLICY = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`Content-Security-Policy: ${event.violatedDirective} refused ${event.blockedURI}`));
"""
BROWSER = pytest.StashKey()


def browser_for(module):
    """One for each test module: Playwright runs an event loop in this thread, which asyncio's tests must not meet."""
    if BROWSER not in module.stash:
        path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
        need(path, "Chromium")
        playwright = sync_playwright().start()
        module.addfinalizer(playwright.stop)
        module.stash[BROWSER] = playwright.chromium.launch(executable_path=path)
        module.addfinalizer(lambda: module.stash.__delitem__(BROWSER))
    return module.stash[BROWSER]


@pytest.fixture(scope="module")
def browser(request):
    return browser_for(request.node)


@pytest.fixture
def page(request):
    """Fails the test on a console error, an uncaught exception or a breach of the Content-Security-Policy.

    Chromium logs a 4xx reply as an error. A test that expects one takes it out of `page.problems`.
    """
    context = browser_for(request.node.getparent(pytest.Module)).new_context()
    context.set_default_timeout(20_000)
    context.add_init_script(WATCH_THE_POLICY)
    problems = []
    context.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    context.on("weberror", lambda error: problems.append(str(error.error)))
    page = context.new_page()
    page.problems = problems
    yield page
    if not page.is_closed():
        page.title()  # A round trip delivers the messages that are still on their way.
    context.close()
    assert not problems, problems
