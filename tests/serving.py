"""A real `pikk serve` in its own process, and a client for its API."""

import os
import re
import subprocess
import tempfile

import requests

from tests.running import PIKK, eventually

ORGANISER = "the-organiser-token-of-the-tests"


class Served:
    def __init__(self, data, *options, env=None):
        self.data = data
        self._options = options
        self._env = {"PIKK_ADMIN_TOKEN": ORGANISER} | (env or {})
        self.port = 0
        self.start()

    def start(self):
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [*PIKK, "serve", "--port", self.port, "--data", self.data, *self._options]
        self.process = subprocess.Popen(
            [*map(str, command)],
            env=os.environ | self._env,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        printed = self.process.stdout.readline() + self.process.stdout.readline()
        assert "sign-in" in printed, self.errors()
        self.url, self.sign_in_link = re.findall(r"http://\S+", printed)
        self.port = int(self.url.rpartition(":")[2])

    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        return self.process.returncode

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def call(self, method, path, body=None, token=ORGANISER, **more):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return requests.request(
            method, f"{self.url}/api/v1{path}", json=body, headers=headers, timeout=60, **more
        )

    def get(self, path, token=ORGANISER):
        return self._json(self.call("GET", path, token=token))

    def post(self, path, body=None, token=ORGANISER):
        return self._json(self.call("POST", path, body, token))

    def team(self, name):
        return self.post("/teams", {"name": name})["token"]

    def verdict(self, name):
        return eventually(lambda: (bot := self.get(f"/bots/{name}"))["status"] != "checking" and bot)

    def bot(self, name, token=ORGANISER, **source):
        self.post("/bots", {"name": name, **source}, token)
        bot = self.verdict(name)
        assert bot["status"] == "ready", bot
        return bot

    def league(self, bots, **settings):
        body = {"name": "Test league", "bots": bots, "sets": 1, "rules": {"max_hands": 2}} | settings
        return self.post("/leagues", body)["id"]

    def finished(self, league_id):
        return eventually(
            lambda: (league := self.get(f"/leagues/{league_id}"))["status"] == "finished" and league, 120
        )

    @staticmethod
    def _json(response):
        assert response.ok, response.text
        return response.json()
