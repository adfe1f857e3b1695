"""Each league's standings, kept in memory and brought up to date from the sets stored since."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import select

from referee.league.formats.knockout import Bracket, MatchScores, ranked_by_bracket
from referee.ratings.standings import Standings, standings
from referee.ratings.tally import Tally
from referee.store.counts import Lineup, lineup_of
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
    bracket: Bracket | None = None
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
    scores: MatchScores = field(default_factory=MatchScores)
    lineup: Lineup | None = None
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

        state = (
            league.revision,
            league.status,
            league.created_at,
        )  # SQLite may give a deleted league's id out again
        with follower.lock:
            recent = (
                not exact and league.status == "running" and time.monotonic() - follower.at < FRESH_SECONDS
            )
            if (
                not follower.ranking
                or follower.state != state
                or not (recent or follower.games_done == league.games_done)
            ):
                follower.ranking = _catch_up(self._database, league, follower)
                follower.state, follower.games_done, follower.at = state, league.games_done, time.monotonic()
            return follower.ranking

    def tally_of(self, league: League) -> Tally:
        """All that counts toward its standings now, read afresh."""
        _catch_up(self._database, league, follower := _Follower())
        return follower.tally


def _catch_up(database: Database, league: League, follower: _Follower) -> Ranking:
    with database.read() as session:
        lineup = lineup_of(session, league.id)
        query = select(Entry.name, Entry.withdrawn).join(Entry.bot).order_by(Entry.id)
        entries = session.execute(
            query.where(Entry.league_id == league.id, Entry.version_id.is_not(None))
        ).all()
    if lineup != follower.lineup:
        follower.tally, follower.scores, follower.last_set, follower.lineup = (
            Tally(),
            MatchScores(),
            0,
            lineup,
        )
    names, withdrawn = [name for name, _ in entries], {name for name, gone in entries if gone}
    # A withdrawn bot's games leave the ratings, but the matches that it won or lost stay in a bracket.
    knockout = league.settings.schedule.format == "knockout" and len(names) > 1
    skip = () if knockout else lineup.withdrawn
    for id_, stored in scan(database, league.id, StoredSet.games, skip=skip, after=follower.last_set):
        games = read_summaries(stored)
        if knockout:
            follower.scores.add_set(games)
        if withdrawn.isdisjoint(games[0].seats):
            follower.tally.add_set(games)
        follower.last_set = id_
    table = standings(follower.tally, {*names} - withdrawn, league.settings.anchor)
    bracket = follower.scores.bracket(names, league.settings.sets, withdrawn) if knockout else None
    return Ranking(ranked_by_bracket(table, bracket) if bracket else table, follower.tally.games, bracket)
