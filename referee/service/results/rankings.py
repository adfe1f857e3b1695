"""Each league's standings, kept in memory and brought up to date from the sets stored since."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import select

from referee.ratings.standings import Standings, standings
from referee.ratings.tally import Tally
from referee.store.database import Database
from referee.store.models import Entry, League, StoredSet
from referee.store.sets import read_summaries, scan

FRESH_SECONDS = 1.0
"""A running league's standings may be this old, so that many viewers cost no more than one."""
_LEAGUES_KEPT = 32

Value = TypeVar("Value")


@dataclass
class Ranking:
    """The standings at one moment."""

    standings: Standings
    games: int
    _made: dict[object, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def once(self, key: object, make: Callable[[], Value]) -> Value:
        """Keep something made from these standings, such as HTML, for as long as they stand."""
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            value: Value = self._made[key]
            return value


@dataclass
class _Follower:
    lock: threading.Lock = field(default_factory=threading.Lock)
    tally: Tally = field(default_factory=Tally)
    last_set: int = 0
    withdrawn: frozenset[int] = frozenset()
    ranking: Ranking | None = None
    state: object = None
    games_done: int = 0
    at: float = 0


class RankingCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._followers: dict[int, _Follower] = {}
        self._lock = threading.Lock()
        self.updating: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        """By league. Held while its results are worked out and stored, so that older never replace newer."""

    def of(self, league: League, exact: bool = False) -> Ranking:
        with self._lock:
            follower = self._followers.pop(league.id, _Follower())
            self._followers[league.id] = follower
            if len(self._followers) > _LEAGUES_KEPT:
                del self._followers[next(iter(self._followers))]

        state = league.revision, league.status
        with follower.lock:
            recent = (
                not exact and league.status == "running" and time.monotonic() - follower.at < FRESH_SECONDS
            )
            if (
                not follower.ranking
                or follower.state != state
                or not (recent or follower.games_done == league.games_done)
            ):
                follower.ranking = _catch_up(self._database, league.id, follower)
                follower.state, follower.games_done, follower.at = state, league.games_done, time.monotonic()
            return follower.ranking


def _catch_up(database: Database, league_id: int, follower: _Follower) -> Ranking:
    with database.read() as session:
        query = select(Entry.id, Entry.name, Entry.withdrawn).join(Entry.bot)
        entries = session.execute(
            query.where(Entry.league_id == league_id, Entry.version_id.is_not(None))
        ).all()
    withdrawn = frozenset(id_ for id_, _, gone in entries if gone)
    if withdrawn != follower.withdrawn:
        follower.tally, follower.last_set, follower.withdrawn = Tally(), 0, withdrawn
    for id_, games in scan(database, league_id, StoredSet.games, skip=withdrawn, after=follower.last_set):
        follower.tally.add_set(read_summaries(games))
        follower.last_set = id_
    return Ranking(
        standings(follower.tally, [name for _, name, gone in entries if not gone]), follower.tally.games
    )
