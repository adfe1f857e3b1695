"""The sites that the tests of the pages look at."""

import re
import threading
from html import unescape
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import requests

from tests.mock_bot import MockBot, http
from tests.serving import ORGANISER, Served

MARKUP = "<b>x</b>"
ACCENTS = "Árvíztűrő"
URL_TOKEN = "the-token-in-the-url"
SHORT = {"sets": 1, "rules": {"max_hands": 1}}


class Site(Served):
    def open(self, path, token=None, status=200, **headers):
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        response = requests.get(self.url + path, headers=headers, timeout=60)
        assert response.status_code == status, (path, response.text)
        return response

    def html(self, path, token=None, status=200):
        return self.open(path, token, status).text

    def words(self, path, token=None, status=200):
        return " ".join(unescape(re.sub(r"<[^>]*>", "", self.html(path, token, status))).split())

    def links(self, path, pattern, token=None):
        return [unescape(link) for link in re.findall(f'href="({pattern})"', self.html(path, token))]

    def enter(self, name, url, token=ORGANISER):
        self.post("/bots", {"name": name, "url": url}, token)
        return self.verdict(quote(name, safe=""))

    def enter_stepper(self, name, mock_bot):
        """Returns two gates. The bot plays its first set when the first opens, and the rest with the second."""
        gates, seats = [], {}

        def script(call):
            if gates:  # a set has two games, and a bot two seats in each
                gates[seats.setdefault(call.body["game"], len(seats)) >= 4].wait(30)

        self.enter(name, mock_bot(script, concurrency=1).url)
        gates += [threading.Event(), threading.Event()]
        return gates

    def played(self, bots=("plain", ACCENTS), **settings):
        return self.finished(self.league(list(bots), **SHORT | settings))["id"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """League 1 is finished. In it the team's bot, whose name is markup, made faults."""
    served = Site(tmp_path_factory.mktemp("site"))
    state = SimpleNamespace(faulty=False)
    plain = MockBot()
    faulty = MockBot(lambda call: http({"bid": MARKUP}) if state.faulty and call.endpoint == "bid" else None)
    try:
        served.call("PATCH", "/options", {"allowed_hosts": ["127.0.0.1"], "qualifying_deadline_ms": 20_000})
        served.owner, served.rival = served.team(f"{MARKUP} team"), served.team("rival")
        served.enter("plain", plain.url)
        served.enter(ACCENTS, plain.url)
        served.enter(MARKUP, f"{faulty.url}/?token={URL_TOKEN}", served.owner)
        state.faulty = True
        served.played(["plain", ACCENTS, MARKUP], name=f"{MARKUP} {ACCENTS}", sets=10, deadline_ms=20_000)
        served.game = served.links("/leagues/1/games", r"/leagues/1/games/[^\"]+")[0]
        yield served
    finally:
        served.stop()
        plain.stop()
        faulty.stop()
    assert "Traceback" not in served.errors(), served.errors()


@pytest.fixture
def gated(site, mock_bot, request):
    """A qualified bot that answers only while its gate is open."""
    gate = threading.Event()
    gate.set()
    bot = mock_bot(lambda call: gate.wait(30) and None)
    name = request.node.name[:30]
    site.enter(name, bot.url)
    gate.clear()
    yield SimpleNamespace(name=name, url=bot.url, gate=gate)
    gate.set()


@pytest.fixture(scope="module")
def empty_site(tmp_path_factory):
    served = Site(tmp_path_factory.mktemp("empty"))
    yield served
    served.stop()
