"""The text that pages are made from: the manual's Markdown, and words for time."""

import re
import subprocess
import sys
import zipfile

import pytest

from referee.web.pages.manual import render_chapter
from referee.web.pages.routing import time_span
from tests.running import ROOT

pytestmark = pytest.mark.slow


def test_links_in_the_manual_lead_to_pages_of_the_site():
    text = "# T\n[a](rules.md#play) [b](../protocol/schemas/end.json) [c](records.md) [d](#t)"
    assert (
        '<a href="/rules#play">a</a> <a href="/protocol/schemas/end.json">b</a> c <a href="#t">d</a>'
        in render_chapter(text).html
    )


def test_the_wheel_carries_the_rules_and_the_protocol(tmp_path):
    subprocess.run([sys.executable, "-m", "uv", "-q", "build", "--wheel", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    code = "from referee.web.pages import manual as m; print(m.__file__, m._chapter('rules.md').title, m._chapter('protocol.md').title)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "installed", text=True)
    assert re.search("installed.* The rules The bot protocol", printed)


@pytest.mark.parametrize(
    ("seconds", "units", "words"),
    [
        (0.2, 1, "1 second"),
        (100, 1, "2 minutes"),
        (3599, 1, "1 hour"),
        (7500, 2, "2 hours 5 minutes"),
        (86_400, 2, "1 day"),
    ],
)
def test_a_span_of_time_is_rounded_to_the_units_shown(seconds, units, words):
    assert time_span(seconds, units) == words
