"""A ladder's results: the sets between its present versions, from all its runs.

They are kept in memory, and only the sets that were stored since are read.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from weakref import WeakKeyDictionary

from msgspec import Struct
from sqlalchemy import ColumnElement, Select, func, or_, select
from sqlalchemy.orm import Session, aliased

from referee.ratings.standings import standings
from referee.ratings.tally import Tally
from referee.service.ladders.roster import anchor_of, find_ladder
from referee.service.results.rankings import FRESH_SECONDS, Ranking
from referee.service.site import Site
from referee.store.database import Database
from referee.store.models import Bot, Entry, League, StoredSet, Team, Version
from referee.store.models.leagues import LadderVersion
from referee.store.sets import read_summaries

_CORE_SHARE = 0.1
"""The share of one core's time that keeping a ladder's standings fresh may take while it plays."""


class Member(Struct, frozen=True):
    name: str
    version: int
    team_id: int | None
    team: str | None
    isolated: bool
    sample: bool


class LadderRanking(Struct):
    ranking: Ranking
    members: Mapping[int, Member]
    """By the id of the version."""


class PooledResults:
    def __init__(self, database: Database, ladder_id: int) -> None:
        self._database, self._ladder_id = database, ladder_id
        self._lock = threading.Lock()
        self._members: dict[int, Member] = {}
        self._left_out: object = None
        self._by_versions: defaultdict[frozenset[int], Tally] = defaultdict(Tally)
        self._total = Tally()
        self._last_set = 0
        self._latest: LadderRanking | None = None
        self._state: object = None
        self._games = 0
        self._fresh_until = 0.0

    def ranking(self, exact: bool = False) -> LadderRanking:
        """While a run is in play, it may lack the last few sets unless it is `exact`."""
        with self._lock, self._database.read() as session:
            anchor = anchor_of(find_ladder(session, self._ladder_id))
            sums = select(func.count(), func.sum(League.revision), func.sum(League.games_done))
            runs, revisions, games = session.execute(sums.where(League.ladder_id == self._ladder_id)).one()
            members = self._read_members(session)
            state, began = (runs, revisions, members), time.monotonic()
            recent = games == self._games or (not exact and began < self._fresh_until)
            if not self._latest or state != self._state or not recent:
                self._catch_up(session, members)
                table = standings(self._total, [member.name for member in members.values()], anchor)
                self._latest = LadderRanking(Ranking(table, self._total.games), members)
                self._state, self._games = state, games
                self._fresh_until = began + max(FRESH_SECONDS, (time.monotonic() - began) / _CORE_SHARE)
            return self._latest

    def tally_among(self, version_ids: Collection[int]) -> Tally:
        """A new tally, which the caller may add to."""
        with self._lock, self._database.read() as session:
            self._catch_up(session, self._read_members(session))
            return self._sum(frozenset(version_ids))

    def _read_members(self, session: Session) -> dict[int, Member]:
        query = select(Version.id, Bot.name, Version.number, Bot.team_id, Team.name, Version.source)
        query = query.select_from(LadderVersion).join(Version).join(Bot).outerjoin(Bot.team)
        rows = session.execute(query.where(LadderVersion.ladder_id == self._ladder_id, LadderVersion.current))
        return {
            id_: Member(name, number, team_id, team, source.hosted, source.kind == "sample")
            for id_, name, number, team_id, team, source in rows
        }

    def _catch_up(self, session: Session, members: dict[int, Member]) -> None:
        runs = League.ladder_id == self._ladder_id
        left_out = (
            {*session.scalars(select(League.id).where(runs, League.hidden))},
            {*session.scalars(select(Entry.id).join(League).where(runs, Entry.withdrawn))},
        )
        # Until this has worked, so that a failed read leaves nothing half counted.
        before, self._left_out = self._left_out, None
        if left_out != before:
            self._members, self._total = {}, Tally()
            self._by_versions.clear()
        joined, gone = members.keys() - self._members.keys(), self._members.keys() - members.keys()
        self._members = members
        if gone:
            for versions in [versions for versions in self._by_versions if not gone.isdisjoint(versions)]:
                del self._by_versions[versions]
            self._total = self._sum(frozenset(members))
        last = session.scalar(select(func.max(StoredSet.id))) or 0
        if joined == members.keys():
            self._add(session, StoredSet.id <= last)
        else:
            if joined:  # a version may come back, with the games that it had
                self._add(session, StoredSet.id <= self._last_set, joined)
            self._add(session, StoredSet.id.between(self._last_set + 1, last))
        self._last_set, self._left_out = last, left_out

    def _add(self, session: Session, which: ColumnElement[bool], with_one_of: Collection[int] = ()) -> None:
        members = self._members
        query = _sets_between(self._ladder_id, members, with_one_of).where(which)
        for games, *ids in session.connection().execute(query, execution_options={"yield_per": 2000}):
            versions = frozenset(filter(None, ids))
            teams = [team for id_ in versions if (team := members[id_].team_id) is not None]
            if len({*teams}) == len(teams):  # runs of earlier releases let a team's bots meet
                summaries = read_summaries(games)
                self._by_versions[versions].add_set(summaries)
                self._total.add_set(summaries)

    def _sum(self, among: frozenset[int]) -> Tally:
        total = Tally()
        for versions, tally in self._by_versions.items():
            if versions <= among:
                total.merge(tally)
        return total


def _sets_between(
    ladder_id: int, versions: Collection[int], with_one_of: Collection[int]
) -> Select[bytes, int | None, int | None, int | None]:
    """Each set's games, and the version of each side."""
    first, second, third = sides = aliased(Entry), aliased(Entry), aliased(Entry)
    query = (
        select(StoredSet.games, first.version_id, second.version_id, third.version_id)
        .select_from(StoredSet)
        .join(League, League.id == StoredSet.league_id)
        .join(first, first.id == StoredSet.first)
        .join(second, second.id == StoredSet.second)
        .outerjoin(third, third.id == StoredSet.third)
        .where(League.ladder_id == ladder_id, ~League.hidden)
        .where(*(side.id.is_(None) | (side.version_id.in_(versions) & ~side.withdrawn) for side in sides))
    )
    if with_one_of:
        their_runs = select(Entry.league_id).where(Entry.version_id.in_(with_one_of))
        query = query.where(League.id.in_(their_runs), or_(*(s.version_id.in_(with_one_of) for s in sides)))
    return query


_BY_SITE: WeakKeyDictionary[Site, dict[int, PooledResults]] = WeakKeyDictionary()


def results_of(site: Site, ladder_id: int) -> PooledResults:
    """The ladder must exist."""
    return _BY_SITE.setdefault(site, {}).setdefault(ladder_id, PooledResults(site.database, ladder_id))


def forget_results(site: Site, ladder_id: int) -> None:
    """SQLite may give a deleted ladder's id out again."""
    _BY_SITE.get(site, {}).pop(ladder_id, None)
