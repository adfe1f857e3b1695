"""The site in this process, with requests that change it."""

import csv
import html
import io
import re
from unittest.mock import patch

import pytest
from jinja2 import Environment

from referee.service.bots import platform
from referee.service.people.access import reset_organiser_token
from referee.web.app import create_app
from tests.league_site import LeagueSite


class ContestSite(LeagueSite):
    def __init__(self, folder, url=None):
        super().__init__(folder, url)
        self.tokens["organiser"] = reset_organiser_token(self.site)
        with patch.object(Environment, "list_templates", return_value=[]):
            self.app = create_app(self.site)
        self.app.config["WTF_CSRF_ENABLED"] = False
        self._client = self.app.test_client(use_cookies=False)

    def send(self, method, path, who="organiser", **body):
        headers = {"Authorization": f"Bearer {self.tokens[who]}"} if who else {}
        return self._client.open(path, method=method, headers=headers, **body)

    def call(self, method, path, json=None, who="organiser", status=None, **body):
        reply = self.send(method, f"/api/v1{path}", who, **body or {"json": json})
        assert reply.status_code == status if status else reply.status_code < 300, reply.text
        return reply.json if reply.data else None

    def roster(self, text, query=""):
        imported = self.call("POST", f"/teams/roster{query}", data=text)
        self.tokens |= {team["name"]: team["token"] for team in imported["created"] if team["token"]}
        return imported

    def members(self):
        return {team["name"]: team["members"] for team in self.call("GET", "/teams")["items"]}

    def upload(self, name, team, content):
        return self.call("POST", f"/bots?name={name}", who=team, data=content)

    def log(self):
        return [(line["who"], line["what"]) for line in reversed(self.call("GET", "/audit")["items"])]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def alert(reply):
    return html.unescape(re.search(r'role="alert"[^>]*>(.*?)</p>', reply.text, re.DOTALL)[1])


@pytest.fixture(name="site")
def contest_site(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "architecture", lambda: "amd64")
    monkeypatch.setattr(platform, "platform_or_reason", lambda: ("linux/amd64", None))
    site = ContestSite(tmp_path / "data")
    yield site
    site.close()
