"""Sends the leagues' batches to an executor. It shares the workers among leagues, and each URL among batches."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum

from referee.execution.executor import Executor
from referee.hosting.sources import Source
from referee.league.batch import Batch, Need, Outcome, PlayedSet
from referee.league.batch_size import BATCH_SECONDS, Capacity
from referee.league.planner import Planner

GRACE_SECONDS = 2.0
"""How long a practice batch has to end its sets when its table is wanted. Then it is cut off."""

Account = tuple[Hashable, ...]
"""A group, or a group and one of its members."""


class Rank(IntEnum):
    LEAGUE = 0
    LADDER = 1
    CHALLENGE = 2
    """It gets only the tables that no league can use."""


@dataclass(frozen=True)
class Share:
    """Whose table time a league uses. The groups share the tables equally, and so do the members of each."""

    group: Hashable = field(default_factory=object)
    member: Hashable = None
    weight: int = 1
    """How many members' time it has."""
    rank: Rank = Rank.LEAGUE

    @property
    def accounts(self) -> tuple[Account, Account]:
        return (self.group,), (self.group, self.member)


@dataclass(eq=False)
class ActiveLeague:
    planner: Planner
    store: Callable[[PlayedSet], None]
    held: bool = False
    """No new batch is sent, and those that are out finish."""
    stopping: bool = False
    """No new batch is sent, and those that are out end with the sets that are in play."""
    batches: int = 0
    share: Share = field(default_factory=Share)
    cut_off: bool = False
    """A batch of it was cut off for another league, and it has not finished a set since."""

    @property
    def may_send(self) -> bool:
        return not (self.held or self.stopping)


@dataclass
class _Dispatched:
    batch: Batch
    league: ActiveLeague
    sent_at: float
    passed_over: set[ActiveLeague]
    """The leagues that have had their chance of this table, and so cannot have the batch cut off."""
    has_played: bool = False
    winding_down_since: float | None = None
    cut_off: bool = False


class Dispatcher:
    """All but `wake` and `share_of` must be called from one thread."""

    def __init__(self, executor: Executor, clock: Callable[[], float] = time.monotonic) -> None:
        self.executor = executor
        self.leagues: list[ActiveLeague] = []
        self.counts: Counter[str] = Counter()
        self._clock = clock
        self._out: dict[str, _Dispatched] = {}
        self._reports: queue.SimpleQueue[tuple[str, PlayedSet | Outcome] | None] = queue.SimpleQueue()
        self._reserved: Counter[str] = Counter()
        """The requests that may be open at each URL."""
        self._wanted: Counter[str] = Counter()
        self._shares_changed = threading.Condition()
        self._seconds_used: dict[Account, float] = {}
        """By account. A team's outlasts its leagues, so that a new submission does not wipe it."""

    @property
    def busy(self) -> bool:
        return bool(self._out)

    def add(self, league: ActiveLeague) -> None:
        plan = league.planner.plan
        league.planner.arrange(self.executor.plan_memory(plan.entrants, plan.conditions))
        for account in league.share.accounts:
            self._open_account(account)
        self.leagues.append(league)

    def remove(self, league: ActiveLeague) -> None:
        """Call off whatever of this league is still out."""
        self.leagues.remove(league)
        for out in self._out.values():
            if out.league is league:
                self.executor.cancel(out.batch.id)
        self.executor.retire(league.planner.plan.key)

    def wake(self) -> None:
        """End the wait in `step`."""
        self._reports.put(None)

    @contextmanager
    def share_of(self, source: Source) -> Iterator[None]:
        """One share of a URL's `concurrency` for another thread, ahead of every league."""
        endpoint = source.endpoint

        def free() -> bool:
            remote = (e for out in self._out.values() for e in out.batch.entrants if not e.source.hosted)
            limit = min((e.info.concurrency for e in remote if e.source.endpoint == endpoint), default=1)
            return self._reserved[endpoint] < limit

        with self._shares_changed:
            self._wanted[endpoint] += 1
            self._shares_changed.wait_for(free)
            self._wanted -= Counter([endpoint])
            self._reserved[endpoint] += 1
        try:
            yield
        finally:
            with self._shares_changed:
                self._reserved -= Counter([endpoint])
                self._shares_changed.notify_all()
            self.wake()

    def step(self, patience: float = 0.25) -> None:
        """Send out what can be played, then deal with what has come back."""
        # `complete` has a format choose its next pairings, which may be slow, so it is asked outside the lock.
        waiting = [league for league in self.leagues if league.may_send and not league.planner.complete]
        while self._send_one(waiting):
            pass
        self._wind_down(waiting)
        self._make_room(waiting)
        with suppress(queue.Empty):
            self._receive(self._reports.get(timeout=patience))
        for _ in range(self._reports.qsize()):
            self._receive(self._reports.get())

    def _open_account(self, account: Account) -> None:
        """It starts level with its rivals, so time in which it wanted no table is not saved up. A debt is kept."""
        in_play = {account for league in self.leagues for account in league.share.accounts}
        if account not in in_play:
            rivals = {other: used for other, used in self._seconds_used.items() if other[:-1] == account[:-1]}
            level = min(
                (rivals[other] for other in in_play & rivals.keys()), default=max([0, *rivals.values()])
            )
            self._seconds_used[account] = max(level, rivals.get(account, 0))

    def _send_one(self, waiting: list[ActiveLeague]) -> bool:
        executor = self.executor
        offers = next((need for need in reversed(Need) if executor.can_take(need)), None)
        if offers is None:
            return False
        slots, now = max(1, executor.slots), self._clock()
        with self._shares_changed:
            capacity = Capacity(slots, offers, self._reserved + self._wanted)
            for league in self._in_turn(waiting):
                if batch := league.planner.next_batch(capacity, now):
                    self._out[batch.id] = _Dispatched(batch, league, now, {*waiting})
                    self._reserved += _shares(batch)
                    break
            else:
                return False
        league.batches += 1
        executor.submit(batch, lambda report: self._reports.put((batch.id, report)))
        return True

    def _in_turn(self, waiting: list[ActiveLeague]) -> list[ActiveLeague]:
        """The fewest tables go first, and then the least time. A challenge goes last while a league waits."""
        tables = Counter(account for out in self._out.values() for account in out.league.share.accounts)
        a_league_waits = any(league.share.rank is Rank.LEAGUE for league in waiting)

        def turn(league: ActiveLeague) -> tuple[float, ...]:
            share, used = league.share, self._seconds_used
            group, member = share.accounts
            last = a_league_waits and share.rank is Rank.CHALLENGE
            return last, tables[group], used[group], tables[member] / share.weight, used[member]

        newest_first = waiting[::-1]  # which decides a tie
        return sorted(newest_first, key=turn)

    def _wind_down(self, waiting: list[ActiveLeague]) -> None:
        """End the batches that are no longer wanted, and the long ones while another league has no table."""
        starved = any(not league.batches and not league.planner.paused for league in waiting)
        now = self._clock()
        for out in self._out.values():
            if out.winding_down_since is None and (
                # Not before its first set, or two leagues whose bots start slowly would only ever start them.
                (starved and out.has_played and now - out.sent_at > 2 * BATCH_SECONDS)
                or out.league.stopping
                or not out.league.planner.wants(out.batch)
                or (out.league.share.rank and any(self._may_cut_off(league, out) for league in waiting))
            ):
                out.winding_down_since = now
                self.executor.wind_down(out.batch.id)

    def _make_room(self, waiting: list[ActiveLeague]) -> None:
        """One set of a slow bot can take minutes. A league that has just come need not wait for a practice set."""
        overdue = [
            out
            for out in self._out.values()
            if out.league.share.rank and not out.cut_off and out.winding_down_since is not None
            if self._clock() - out.winding_down_since > GRACE_SECONDS
        ]
        # Challenges first, and then the batch that loses least.
        for out in sorted(overdue, key=lambda out: (-out.league.share.rank, -out.sent_at)):
            if league := next((league for league in waiting if self._may_cut_off(league, out)), None):
                if not self._holds_up(out, league):
                    for other in self._out.values():
                        other.passed_over.add(league)
                out.cut_off = out.league.cut_off = True
                self.executor.cancel(out.batch.id)

    def _may_cut_off(self, league: ActiveLeague, out: _Dispatched) -> bool:
        if self._holds_up(out, league):
            return True
        if league.batches or league in out.passed_over or league.planner.paused:
            return False
        # A slow bot must get to finish a set, however often the others submit.
        tables = sum(other.league is out.league and not other.cut_off for other in self._out.values())
        return self._full and (tables > 1 or not out.league.cut_off)

    def _holds_up(self, out: _Dispatched, league: ActiveLeague) -> bool:
        """Whether this is a challenge's batch, with a table or a URL that a league wants."""
        if (out.league.share.rank, league.share.rank) != (Rank.CHALLENGE, Rank.LEAGUE):
            return False
        if league.planner.paused or (league.batches and league in out.passed_over):
            return False
        sources = (entrant.source for entrant in league.planner.plan.entrants)
        held = _shares(out.batch)
        return self._full or any(not source.hosted and source.endpoint in held for source in sources)

    @property
    def _full(self) -> bool:
        return not self.executor.can_take(Need.CORE)

    def _receive(self, item: tuple[str, PlayedSet | Outcome] | None) -> None:
        if not item:
            return
        batch_id, report = item
        out = self._out[batch_id]
        batch, league = out.batch, out.league
        if isinstance(report, Outcome):
            with self._shares_changed:
                del self._out[batch_id]
                self._reserved -= _shares(batch)
                self._shares_changed.notify_all()
            self.counts["failed" if report.failure else "played" if report.seconds else "cut_short"] += 1
            league.batches -= 1
            seconds = report.seconds or self._clock() - out.sent_at
            for account, weight in zip(league.share.accounts, (1, league.share.weight)):
                self._seconds_used[account] += seconds / weight
            league.planner.close(batch, report, self._clock())
        elif league.planner.accept(batch, report):
            self.counts["sets"] += 1
            league.cut_off, out.has_played = False, True
            league.store(report)


def _shares(batch: Batch) -> Counter[str]:
    return Counter({e.source.endpoint: batch.tables for e in batch.entrants if not e.source.hosted})
