"""The real service in this process, with a clock and an executor that the test drives."""

import html
import json
import re
from concurrent.futures import Future
from datetime import timedelta
from unittest.mock import patch

import pytest
from jinja2 import Environment
from sqlalchemy import select

from protocol.messages import Info
from referee.execution.dispatcher import Dispatcher
from referee.hosting.sources import Source
from referee.league.batch import Outcome
from referee.service.bots import versions
from referee.service.ladders.organising import LadderDraft, create_ladder
from referee.service.ladders.runs import tend_ladders
from referee.service.leagues import organising
from referee.service.leagues.calendar import start_what_is_due
from referee.service.leagues.drafts import LeagueDraft
from referee.service.leagues.runner import Runner
from referee.service.leagues.views import get_league
from referee.service.people import teams
from referee.service.people.access import ORGANISER, identify, reset_organiser_token
from referee.service.results.derived import ResultsUpdater, finish_recounts
from referee.service.results.queries import export_games
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import League, Version
from referee.web.app import create_app
from tests.fake_executor import FakeExecutor

DAMAGED = "Its upload no longer has its SHA-256."


def at_once(job):
    future = Future()
    future.set_result(job())
    return future


class LeagueSite:
    def __init__(self, folder, url=None, slots=2, spawn=at_once):
        self._opening = folder, url, slots, spawn
        self.seconds = 0.0
        self.tokens = {}
        self.down, self.silent, self.damaged = set(), set(), set()
        """The bots that do not start, that give no valid reply, and whose upload is damaged."""
        self._open()

    def _open(self):
        folder, url, slots, spawn = self._opening
        self.site = Site(folder, url)
        self.executor = FakeExecutor(slots)
        self.site.dispatcher = Dispatcher(self.executor, lambda: self.seconds)
        self.runner = Runner(self.site, self.site.dispatcher, lambda: self.seconds, spawn)
        self.results = ResultsUpdater(self.site, lambda: self.seconds)
        self._client = None
        finish_recounts(self.site)

    def restart(self, crash=False):
        if not crash:
            self.runner.stop()
        self.close()
        self._open()

    def close(self):
        self.site.close()

    def team(self, name):
        if name not in self.tokens:
            self.tokens[name] = teams.create_team(self.site, ORGANISER, name).token
        return identify(self.site, self.tokens[name])

    def bot(self, name, team=None, status="ready", players=(2, 3, 4), source=None, **columns):
        """A new version, by default of uploaded Python source, with its verdict."""
        actor = self.team(team) if team else ORGANISER
        with self.site.database.write() as session:
            bot = versions.claim_name(session, actor, name)
            version = versions.add_version(session, actor, bot, source or Source("code", "0" * 64))
            version.status, version.info, version.reply_ms = status, Info(1, players=players), 1.0
            for column, value in columns.items():
                setattr(version, column, value)
        return name

    def bots(self, names):
        """Each belongs to a team of its own name."""
        return [self.bot(name, team=name) for name in names]

    def league(self, bots, players=4, **settings):
        settings = {"sets": 1, "rules": {"max_hands": 1, "players": players}} | settings
        draft = LeagueDraft("Test league", bots, **settings)
        return organising.create_league(self.site, ORGANISER, draft).id

    def do(self, action, *arguments, actor=ORGANISER, **options):
        return action(self.site, actor, *arguments, **options)

    def view(self, league, actor=ORGANISER):
        return get_league(self.site, actor, league)

    def games(self, league):
        return [json.loads(line) for line in b"".join(self.do(export_games, league)).splitlines()]

    def calendar(self, seconds_from_now=0):
        start_what_is_due(self.site, lambda: now() + timedelta(seconds=seconds_from_now))

    def qualify_samples(self):
        with self.site.database.write() as session:
            for version in session.scalars(select(Version).where(Version.status == "checking")):
                if versions.is_sample(version.bot):
                    version.status, version.info, version.reply_ms = "ready", Info(1), 0.1

    def tend(self, seconds_from_now=0):
        """The ladders look for what is new."""
        for _ in range(2):
            self.qualify_samples()
            tend_ladders(self.site, lambda: now() + timedelta(seconds=seconds_from_now))

    def ladder(self, players=4, **settings):
        settings = {"sets": 1, "rules": {"max_hands": 1, "players": players}} | settings
        return self.do(create_ladder, LadderDraft("Practice", **settings))

    def settle(self, seconds_from_now=0):
        """Play until the ladders want nothing more."""

        def idle():
            with self.site.database.read() as session:
                return not session.scalar(select(League.id).where(League.status == "running").limit(1))

        for _ in range(10):
            self.tend(seconds_from_now)
            if idle():
                return
            self.play_until(idle)
        raise AssertionError("a ladder makes run after run")

    def step(self, seconds=1.0):
        """Time passes. Reports are taken in and stored, and batches are sent."""
        self.seconds += seconds
        for _ in range(2):
            self.runner.step(patience=0)

    def play_set(self, job=None):
        job = job or next(iter(self.executor.jobs.values()))
        if damaged := self.damaged.intersection(job.called):
            self.executor.end(job, Outcome(unplayable=dict.fromkeys(damaged, DAMAGED)))
        elif down := self.down.intersection(job.called):
            self.executor.end(job, Outcome(down=dict.fromkeys(down, "printed <b>a secret</b>, and hung")))
        else:
            self.executor.play_set(job, self.silent)

    def play_until(self, condition):
        for _ in range(2000):
            if condition():
                return
            for job in list(self.executor.jobs.values()):
                self.play_set(job)
            self.step()
        raise AssertionError("the condition never came true")

    def play_out(self, league):
        self.play_until(lambda: self.view(league).status != "running")
        return self.view(league)

    @property
    def client(self):
        if not self._client:
            with patch.object(Environment, "list_templates", return_value=[]):  # compile only those in use
                self._client = create_app(self.site).test_client()
        return self._client

    def get(self, path, who=None, status=200):
        """As a visitor, as "organiser", or as the team of that name."""
        if who == "organiser" and who not in self.tokens:
            self.tokens[who] = reset_organiser_token(self.site)
        reply = self.client.get(path, headers={"Authorization": f"Bearer {self.tokens[who]}"} if who else {})
        assert reply.status_code == status, reply.text
        return reply

    def api(self, path, who=None):
        return self.get(f"/api/v1{path}", who).json

    def words(self, path, who=None):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.get(path, who).text)).split())


@pytest.fixture(name="site")
def league_site(tmp_path):
    site = LeagueSite(tmp_path / "data")
    yield site
    site.close()
