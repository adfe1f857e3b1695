"""Decides what one league plays next. It does no I/O, and is told the time."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from secrets import token_hex

from msgspec import Struct, structs

from referee.game.deals import hash_of
from referee.game.records import Origin
from referee.hosting.conditions import Conditions
from referee.hosting.memory import MemoryPlan
from referee.league.batch import Batch, Entrant, Need, Outcome, PlayedSet, SetSpec
from referee.league.match import Match
from referee.league.pairings import Pairing, rounds

BATCH_SECONDS = 2.0
LONGEST_BATCH_SECONDS = 60.0
MAX_TABLES = 64
MAX_BATCH_SETS = 1024
ASIDE_SECONDS = 30.0
RETRY_SECONDS = (1.0, 10.0)
"""The wait after a set's first and second failure. The third pauses the league."""
_LOOKAHEAD = 256
_REPAY = 25


class Plan(Struct, frozen=True):
    key: str
    entrants: tuple[Entrant, ...]
    conditions: Conditions
    sets: int
    seeds: tuple[tuple[int, str], ...]
    """Each seed, after the first round that is dealt from it."""
    withdrawn: frozenset[str] = frozenset()
    last_round: int | None = None


class Capacity(Struct, frozen=True):
    """What the dispatcher can offer a batch now."""

    slots: int
    offers: Need
    reserved: Mapping[str, int]
    """The requests that may already be open at each URL."""


@dataclass
class _Sent:
    match: Match
    serial: int
    unreported: set[int]


@dataclass
class _Absence:
    """A bot that is set aside after a silent set or a failed start.

    If it does not come back it forfeits one match, and is tried again after `down_until` for the next.
    """

    match: Match
    down_until: float | None = None
    probing: bool = False


@dataclass
class Planner:
    plan: Plan
    sets_done: int = 0
    sets_total: int = 0
    highest_round: int = 0
    """The latest round of which a set has been sent out."""
    paused: str | None = None
    """The failure that stopped the league."""
    _sent: dict[str, _Sent] = field(default_factory=dict)
    _absences: dict[str, _Absence] = field(default_factory=dict)
    _silent_at: dict[str, int] = field(default_factory=dict)
    _failures: Counter[tuple[Pairing, int]] = field(default_factory=Counter)
    _retry_at: float = 0
    _fit: MemoryPlan = field(default_factory=MemoryPlan)
    _seconds_a_set: float | None = None
    _seating_seconds: float = 0

    def __post_init__(self) -> None:
        self._entrants = {entrant.name: entrant for entrant in self.plan.entrants}
        self._endpoints = {e.name: e.source.endpoint for e in self.plan.entrants if not e.source.hosted}
        one_pass = rounds(self._entrants, self.plan.conditions.rules.sides)
        self.rounds_a_pass = len(one_pass)
        self._matches: list[Match] = []
        for number, pairings in enumerate(one_pass, 1):
            self._matches += [Match(p, number, len(self._matches) + i) for i, p in enumerate(pairings)]
        self._by_pairing = {match.pairing: match for match in self._matches}
        self._serials = count(1)
        self.revise(self.plan)

    def revise(self, plan: Plan) -> None:
        """Take more sets, another seed, a withdrawal or a last round. The entrants' names stay the same."""
        self.plan = plan
        self._entrants.update({entrant.name: entrant for entrant in plan.entrants})
        for match in self._matches:
            match.last = plan.sets if plan.withdrawn.isdisjoint(match.pairing) else 0
            if plan.last_round is not None:
                match.last = min(match.last, (plan.last_round - match.round) // self.rounds_a_pass + 1)
        self.sets_total = sum(match.last for match in self._matches)
        self.sets_done = sum(match.done for match in self._matches if match.last)
        # Every match with sets to play is here under its next set. Stale entries are dropped when they surface.
        self._queue = sorted((match.next_set, match.order) for match in self._matches)

    def arrange(self, fit: MemoryPlan) -> None:
        """Where the bots cannot all stay warm, blocks replace rounds: a block stays, and the rest pass it by."""
        self._fit = fit
        if block := fit.block:
            place = {name: index for index, name in enumerate(sorted(self._entrants))}
            self._matches.sort(
                key=lambda m: ([place[name] // block for name in m.pairing[:-1]], m.pairing[::-1])
            )
            for order, match in enumerate(self._matches):
                match.order = order
            self.revise(self.plan)

    def resume(self) -> None:
        self.paused = None
        self._failures.clear()

    def rounds_done(self) -> int:
        """How many rounds, from the first, have all their sets in."""
        open_rounds = (self._round(m, m.first_open) for m in self._matches if m.first_open <= m.last)
        last = min(self.plan.sets * self.rounds_a_pass, self.plan.last_round or math.inf)
        return min(open_rounds, default=int(last) + 1) - 1

    @property
    def finished(self) -> bool:
        return self.sets_done >= self.sets_total and not self._sent

    def restore(self, pairing: Pairing, set_number: int) -> bool:
        """Count a set that was stored earlier. False if it is not one of this league's, or came before."""
        match = self._by_pairing.get(pairing)
        if not match or not 1 <= set_number <= self.plan.sets or not match.mark_taken(set_number):
            return False
        self.highest_round = max(self.highest_round, self._round(match, set_number))
        self._count(match)
        return True

    def next_batch(self, room: Capacity, now: float) -> Batch | None:
        """Sets of the earliest match, in the order of the rounds, whose bots are free."""
        if self.paused or now < self._retry_at:
            return None
        if self._fit.tables and len(self._sent) >= self._fit.tables:
            room = structs.replace(room, offers=Need.NOTHING)
        # A bot at two tables needs a second group, which is worth avoiding when memory is short.
        seated = (
            {name for sent in self._sent.values() for name in sent.match.pairing}
            if self._fit.block
            else set()
        )
        batch = self._first_batch(room, now, seated) or (
            self._first_batch(room, now, set()) if seated else None
        )
        if not batch and not self._sent and self._absences:
            return self._first_batch(room, math.inf, set())  # with nothing else to play, nobody is waited for
        return batch

    def _first_batch(self, room: Capacity, now: float, avoid: set[str]) -> Batch | None:
        seen: dict[int, Match] = {}
        batch = None
        while self._queue and not batch and len(seen) < _LOOKAHEAD:
            number, order = heapq.heappop(self._queue)
            match = self._matches[order]
            if order in seen or match.next_set > match.last:
                continue
            if number < match.next_set:
                heapq.heappush(self._queue, (match.next_set, order))
                continue
            seen[order] = match
            batch = self._batch_for(match, room, now) if avoid.isdisjoint(match.pairing) else None
        for match in seen.values():
            heapq.heappush(self._queue, (match.next_set, match.order))
        return batch

    def accept(self, batch: Batch, played: PlayedSet) -> bool:
        """Whether this set counts. One outage silences every set in play, but costs only the earliest."""
        sent = self._sent[batch.id]
        match, number = sent.match, played.set_number
        if number not in sent.unreported or number > match.last:
            return False
        if played.silent:
            match.wary = True
            known = all(self._silent_at.get(name, 0) >= sent.serial for name in played.silent)
            if known or number != match.first_open:
                return False
        elif sent.serial > max(self._silent_at.get(name, 0) for name in match.pairing):
            match.wary = False
            match.silences.clear()
        for name in played.silent:
            self._silent_at[name] = next(self._serials)
            match.silences[name] += 1
            if match.silences[name] >= 2:
                match.forfeiting.add(name)
            self._absences.setdefault(name, _Absence(match))
        sent.unreported.remove(number)
        match.in_play.remove(number)
        self._count(match)
        return True

    def close(self, batch: Batch, outcome: Outcome, now: float) -> None:
        sent = self._sent.pop(batch.id)
        match = sent.match
        if sent.unreported:
            match.in_play -= sent.unreported
            match.put_back |= sent.unreported
            heapq.heappush(self._queue, (match.next_set, match.order))
        elif outcome.seconds and len(batch.entrants) == len(match.pairing):
            match.seconds_a_set = outcome.seconds / math.ceil(len(batch.deals) / batch.tables)
            self._seconds_a_set = match.seconds_a_set
            self._seating_seconds = (self._seating_seconds + outcome.seating_seconds) / 2

        for name in batch.doubtful:
            self._absences[name].probing = False
            if outcome.seconds and self._silent_at.get(name, 0) < sent.serial:
                del self._absences[name]
        for name in outcome.down:
            absence = self._absences.setdefault(name, _Absence(match))
            if (
                name in batch.doubtful
            ):  # one failed start may be our own bad luck, so it only sets a bot aside
                (match if name in absence.match.forfeiting else absence.match).forfeiting.add(name)
                absence.down_until = now + ASIDE_SECONDS
        if outcome.failure and sent.unreported:
            key = match.pairing, min(sent.unreported)
            self._failures[key] += 1
            if self._failures[key] > len(RETRY_SECONDS):
                self.paused = outcome.failure
            else:
                self._retry_at = now + RETRY_SECONDS[self._failures[key] - 1]

    def _batch_for(self, match: Match, room: Capacity, now: float) -> Batch | None:
        present, absent, doubtful = [], [], {}
        for name in match.pairing:
            absence = self._absences.get(name)
            if name in match.forfeiting:
                absent.append(name)
                continue
            if absence:
                if absence.probing or now < (absence.down_until or 0):
                    return None
                doubtful[name] = 1.0 if absence.down_until else ASIDE_SECONDS
            present.append(self._entrants[name])
        if len(present) < 2:
            present, doubtful = [], {}

        careful = present and (match.wary or doubtful) and not match.forfeiting
        tables = self._tables_for(present, room)
        if tables < 1 or (careful and match.in_play):
            return None
        numbers = match.take(1 if careful or doubtful else self._size(match, tables, room))
        for name in doubtful:
            self._absences[name].probing = True
        serial = next(self._serials)
        deals = tuple(self._deal(match, number) for number in numbers)
        self.highest_round = max(self.highest_round, deals[-1].origin.round)
        batch_id = token_hex(8)
        self._sent[batch_id] = _Sent(match, serial, set(numbers))
        return Batch(
            batch_id,
            self.plan.key,
            self.plan.conditions,
            tuple(present),
            tuple(absent),
            deals,
            min(tables, len(deals)),
            doubtful,
        )

    def _tables_for(self, present: list[Entrant], room: Capacity) -> int:
        """A hosted group sits at one table. A URL's `concurrency` is shared out among the workers."""
        tables = MAX_TABLES
        batches_a_bot = min(room.slots, math.ceil(room.slots * len(present) / len(self._entrants)))
        for entrant in present:
            if entrant.source.hosted:
                tables = min(tables, int(entrant.need <= room.offers))
            else:
                concurrency = entrant.info.concurrency
                free = concurrency - room.reserved.get(self._endpoints[entrant.name], 0)
                tables = min(tables, free, math.ceil(concurrency / batches_a_bot))
        return tables

    def _size(self, match: Match, tables: int, room: Capacity) -> int:
        waves = int(BATCH_SECONDS / match.seconds_a_set) if match.seconds_a_set else 1
        size = tables * max(1, waves)
        if len(self._matches) > 1:  # keep a match from running far ahead of the rest
            size = min(size, max(1 + match.next_set // 4, min(tables, math.ceil(self.plan.sets / 4))))
        pace = match.seconds_a_set or self._seconds_a_set
        if pace and (self._fit.block or any(self._entrants[name].source.contained for name in match.pairing)):
            # Long enough to repay starting or waking the seats, and putting them to rest.
            size = max(size, int(min(_REPAY * self._seating_seconds, LONGEST_BATCH_SECONDS) / pace))
        return min(size, MAX_BATCH_SETS, math.ceil((self.sets_total - self.sets_done) / room.slots))

    def _count(self, match: Match) -> None:
        match.done += 1
        self.sets_done += bool(match.last)

    def _round(self, match: Match, number: int) -> int:
        return (number - 1) * self.rounds_a_pass + match.round

    def _deal(self, match: Match, number: int) -> SetSpec:
        round_ = self._round(match, number)
        seed = next(seed for first, seed in reversed(self.plan.seeds) if first <= round_)
        return SetSpec(seed, Origin(hash_of(seed), match.pairing, number, 0, round_))
