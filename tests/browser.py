"""Chromium, for tests of pages. Import both fixtures, `browser` and `page`, into a `conftest.py`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.running import need

WATCH_THE_POLICY = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`Content-Security-Policy: ${event.violatedDirective} refused ${event.blockedURI}`));
"""


def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    need(path, "Chromium")
    return path


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, so it must stop before tests that use asyncio.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


@pytest.fixture
def page(browser):
    """Fails the test on a console error, an uncaught exception or a breach of the Content-Security-Policy.

    Chromium logs a 4xx reply as an error. A test that expects one takes it out of `page.problems`.
    """
    context = browser.new_context()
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
