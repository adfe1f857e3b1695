"""Batches to send. Nothing here plays them, so no bot is ever started or called."""

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Batch, Entrant

SOURCES = {"url": "http://127.0.0.1:1/", "sample": "random", "code": "0" * 64}


def batch(batch_id, kind="url", bots="ab"):
    entrants = tuple(Entrant(name, Source(kind, SOURCES[kind]), Info(1), log=f"{name}-1") for name in bots)
    return Batch(batch_id, "league", Conditions(Rules(), deadline_ms=2000), entrants, (), (), 1)
