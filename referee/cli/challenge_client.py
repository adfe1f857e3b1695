"""The calls that `pikk challenge` makes."""

import time
from collections.abc import Mapping
from typing import Any

import requests
from msgspec import Struct

from referee.cli.client import Client
from referee.errors import NotFound


class Challenge(Struct):
    id: int
    name: str
    status: str
    wins: int = 0
    draws: int = 0
    losses: int = 0


class _Challenges(Struct):
    items: list[Challenge]


class ChallengeClient(Client):
    def page_of_league(self, league: int) -> str:
        return f"{self._url}/leagues/{league}"

    def challenge(self, fields: Mapping[str, object]) -> Challenge:
        return self._call(Challenge, "POST", "/challenges", json=fields)

    def result(self, league: int) -> Challenge:
        while found := self._call(_Challenges, "GET", f"/challenges?cursor={league}&limit=1").items:
            if found[0].status in ("finished", "cancelled"):
                return found[0]
            time.sleep(1)
        raise NotFound(f"The site no longer shows you challenge {league}.")

    def _send(self, method: str, path: str, **more: Any) -> requests.Response:
        """The next turn to challenge may be an hour away, so that refusal is shown and not waited out."""
        reply = super()._send(method, path, **more)
        if method == "POST" and reply.status_code == 429:
            reply.status_code = 409
        return reply
