"""Decides what one league plays next, and which reported sets count. It does no I/O, and is told the time.

Its format says which sets are wanted, each bot's availability says who can be called, and `batch_size` says how
many sets to send at once.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from secrets import token_hex

import msgspec
from msgspec import structs

from referee.game.deals import hash_of
from referee.game.game import FAULTS_TO_FORFEIT
from referee.game.records import Origin, Summary
from referee.hosting.memory import MemoryPlan
from referee.league import batch_size
from referee.league.availability import Availability, Event, State
from referee.league.batch import Batch, Need, Outcome, PlayedSet, SetSpec
from referee.league.batch_size import Capacity
from referee.league.formats.by_name import format_named
from referee.league.match import Match, MatchQueue, Place
from referee.league.pairings import Pairing
from referee.league.plan import Format, Plan, SetResult

RETRY_SECONDS = (1.0, 10.0)
"""The wait after a set's first and second failure. The third pauses the league."""
_LOOKAHEAD = 1024
"""How many matches are tried for a batch. That is more than a few missing bots can block in 200 bots' queue."""

_read_summary = msgspec.json.Decoder(Summary).decode


@dataclass
class _Sent:
    match: Match
    serial: int
    unreported: set[int]


class Planner:
    def __init__(self, plan: Plan, format_: Format | None = None) -> None:
        self.format = format_ or format_named(plan.schedule.format)
        """The plan's own, unless the caller has one that is not a league's, such as a duel."""
        self.sets_done = 0
        self.highest_round = 0
        """The latest round of which a set has been sent out."""
        self._missing = 0
        self._matches: dict[Pairing, Match] = {}
        self._queue = MatchQueue(self._place_of)
        self._bots = {entrant.name: Availability(entrant.source.hosted) for entrant in plan.entrants}
        self._sent: dict[str, _Sent] = {}
        self._serials = count(1)
        """Numbers the batches and the silences, to tell which came first."""
        self._silent_at: Counter[str] = Counter()
        self._went_missing_in: dict[str, Match] = {}
        self._has_forfeits = False
        self._failures: Counter[tuple[Pairing, int]] = Counter()
        self._failure: str | None = None
        self._retry_at = 0.0
        self._memory = MemoryPlan()
        self._pace = batch_size.Pace()
        self.revise(plan)

    def revise(self, plan: Plan) -> None:
        """Take more sets, another seed, a withdrawal or a last round. The entrants' names stay the same."""
        self.plan = plan
        self._entrants = {entrant.name: entrant for entrant in plan.entrants}
        self._index = {name: index for index, name in enumerate(sorted(self._entrants))}
        self.format.revise(plan)
        self._stale = True
        self.sets_done = self._missing = 0
        for match in self._matches.values():
            match.last = 0
            self._queue.update(match)
            self.sets_done += match.done * plan.withdrawn.isdisjoint(match.pairing)

    def arrange(self, memory: MemoryPlan) -> None:
        self._memory = memory
        for match in self._matches.values():
            self._queue.update(match)

    def resume(self) -> None:
        self._failure = None
        self._failures.clear()
        for bot in self._bots.values():
            bot.on(Event.REPAIRED)

    @property
    def sets_total(self) -> int:
        self._follow_format()
        return self.sets_done + self._missing + self.format.sets_to_come()

    @property
    def complete(self) -> bool:
        """Every set that counts is in, though a batch that is no longer wanted may still be out."""
        self._follow_format()
        return not self._missing

    @property
    def finished(self) -> bool:
        return self.complete and not self._sent

    @property
    def absent(self) -> dict[str, str]:
        """The bots that forfeit all their remaining games, and why. The reasons are private."""
        return self._reasons(State.ABSENT)

    @property
    def unplayable(self) -> dict[str, str]:
        """The bots that the referee cannot start, and why. Their games wait until `resume`."""
        return self._reasons(State.UNPLAYABLE)

    @property
    def paused(self) -> str | None:
        """Why nothing more is played until `resume`."""
        if self._failure:
            return f"Play is paused, because the referee failed three times. {self._failure}"
        if self._sent or not (unplayable := self.unplayable) or self.complete:
            return None
        if any(
            match.missing and unplayable.keys().isdisjoint(match.pairing) for match in self._matches.values()
        ):
            return None
        return " ".join(
            f"Play is paused, because the bot {name} cannot play. {why}" for name, why in unplayable.items()
        )

    def rounds_done(self) -> int:
        """How many rounds, from the first, have all their sets in."""
        self._follow_format()
        unfinished = (match for match in self._matches.values() if match.first_open <= match.last)
        first = min((self._round_of(match, match.first_open) for match in unfinished), default=None)
        return max(self.highest_round, self.plan.last_round or 0) if first is None else first - 1

    def sets_played(self) -> dict[Pairing, int]:
        return {pairing: match.done for pairing, match in self._matches.items() if match.done}

    def restore(self, pairing: Pairing, number: int, round_: int = 0, games: Sequence[Summary] = ()) -> bool:
        """Count a set that was stored earlier. False if it is not of this league's bots, or came before."""
        if number < 1 or not self._entrants.keys() >= {*pairing}:
            return False
        match = self._match(pairing)
        if not match.mark_taken(number):
            return False
        round_ = round_ or self.format.round_of(pairing, number)
        self.highest_round = max(self.highest_round, round_)
        self._count(match, SetResult(pairing, number, round_, games))
        self._queue.update(match)
        return True

    def wants(self, batch: Batch) -> bool:
        """False once the rest of a batch would not count, as after a withdrawal."""
        self._follow_format()
        sent = self._sent[batch.id]
        return min(sent.unreported, default=0) <= sent.match.last

    def next_batch(self, capacity: Capacity, now: float) -> Batch | None:
        """Sets of the earliest match whose bots are free."""
        if self._failure or now < self._retry_at:
            return None
        self._follow_format()
        if self._memory.tables and len(self._sent) >= self._memory.tables:
            capacity = structs.replace(capacity, offers=Need.NOTHING)
        attempts = [(now, set[str]())]
        if self._memory.block:
            # A bot at two tables needs a second group of seats, which is worth avoiding when memory is short.
            attempts.insert(0, (now, {name for sent in self._sent.values() for name in sent.match.pairing}))
        if not self._sent:
            attempts.append(
                (math.inf, set())
            )  # with nothing else to play, a bot that is down is tried at once
        for moment, avoided in attempts:
            if not self._may_find_batch(capacity, avoided):
                continue
            most = _LOOKAHEAD if self._sent else len(self._matches)
            if batch := self._queue.find(partial(self._batch_for, capacity, moment, avoided), most):
                return batch
        return None

    def accept(self, batch: Batch, played: PlayedSet) -> bool:
        """Whether this set counts. One outage silences every set in play, but costs only the earliest."""
        self._follow_format()
        sent = self._sent[batch.id]
        match, number = sent.match, played.set_number
        if number not in sent.unreported or number > match.last:
            return False
        if played.silent:
            match.one_at_a_time = True
            already_charged = all(self._silent_at[name] > sent.serial for name in played.silent)
            if already_charged or number != match.first_open:
                return False
        elif all(self._silent_at[name] < sent.serial for name in match.pairing):
            match.one_at_a_time = False
            match.silences.clear()

        games = [_read_summary(record) for record in played.records]
        for name in (entrant.name for entrant in batch.entrants):
            if name in played.silent:
                self._fell_silent(name, match)
            elif played.restarts.get(name) and _forfeited_all(name, games):
                self._bots[name].strike(
                    "crashed or hung so often that it lost every game of a set: see its log"
                )
            else:
                self._bots[name].played_well()
        sent.unreported.remove(number)
        match.in_play.remove(number)
        self._count(match, SetResult(match.pairing, number, self._round_of(match, number), games))
        return True

    def close(self, batch: Batch, outcome: Outcome, now: float) -> None:
        """The batch has ended. Its sets that did not count are sent again."""
        sent = self._sent.pop(batch.id)
        match = sent.match
        match.in_play -= sent.unreported
        match.put_back |= sent.unreported
        self._queue.update(match)
        if outcome.seconds and not sent.unreported and not batch.absent:
            self._pace.learn(match.pairing, batch, outcome)

        for name, reason in outcome.unplayable.items():
            self._bots[name].broken(reason)
        for name, trouble in outcome.down.items():
            self._did_not_start(name, trouble, match, asked=name in batch.doubtful, now=now)
        for name in batch.doubtful:
            answered = outcome.seconds and self._silent_at[name] < sent.serial
            self._bots[name].on(Event.ANSWERED if answered else Event.NOT_REACHED)
        if outcome.failure and sent.unreported:
            key = match.pairing, min(sent.unreported)
            self._failures[key] += 1
            if self._failures[key] > len(RETRY_SECONDS):
                self._failure = outcome.failure
            else:
                self._retry_at = now + RETRY_SECONDS[self._failures[key] - 1]

    def _fell_silent(self, name: str, match: Match) -> None:
        bot = self._bots[name]
        if bot.state is State.PRESENT:
            self._went_missing_in[name] = match
        bot.on(Event.FELL_SILENT)
        bot.strike("gave no valid reply in a whole set: see its log")
        self._silent_at[name] = next(self._serials)
        match.silences[name] += 1
        if match.silences[name] >= 2:
            self._forfeit(name, match)

    def _did_not_start(self, name: str, trouble: str, match: Match, asked: bool, now: float) -> None:
        """Each failed check forfeits one match: first the one in which the bot went missing."""
        bot = self._bots[name]
        if bot.state is State.PRESENT:
            self._went_missing_in[name] = match
        elif asked:
            lost = self._went_missing_in.pop(name, match)
            self._forfeit(name, match if lost.forfeited_by(name) else lost)
        else:
            return  # it was sent before the bot went missing, so this is the same outage
        bot.did_not_answer(now)
        bot.strike(trouble)

    def _forfeit(self, name: str, match: Match) -> None:
        match.forfeits_up_to[name] = match.last
        self._has_forfeits = True

    def _may_find_batch(self, capacity: Capacity, avoided: set[str]) -> bool:
        """A quick look at the bots, which saves trying every match while all tables are taken."""
        free = (
            name
            for name, entrant in self._entrants.items()
            if name not in avoided and batch_size.tables_for([entrant], capacity, 1) > 0
        )
        return len([*islice(free, 2)]) == 2 or self._has_forfeits or bool(self.absent)

    def _batch_for(self, capacity: Capacity, now: float, avoided: set[str], match: Match) -> Batch | None:
        bots = {name: self._bots[name] for name in match.pairing}
        absent = [name for name, bot in bots.items() if bot.state is State.ABSENT or match.forfeited_by(name)]
        present = [name for name in bots if name not in absent]
        if not all(bots[name].ready(now) and name not in avoided for name in present):
            return None
        if len(present) < 2:
            present = []
        doubtful = {name: patience for name in present if (patience := bots[name].patience)}
        entrants = tuple(self._entrants[name] for name in present)
        careful = (match.one_at_a_time or doubtful) and not absent
        tables = batch_size.tables_for(entrants, capacity, len(self._entrants))
        if tables < 1 or (careful and match.in_play):
            return None

        size = 1 if careful or doubtful else self._size(match, tables, capacity.slots)
        deals = tuple(self._deal(match, number) for number in match.take(size))
        for name in doubtful:
            bots[name].on(Event.ASKED)
        self.highest_round = max(self.highest_round, deals[-1].origin.round)
        plan, batch_id = self.plan, token_hex(8)
        self._sent[batch_id] = _Sent(match, next(self._serials), {deal.origin.set_number for deal in deals})
        return Batch(
            batch_id,
            plan.key,
            plan.conditions,
            entrants,
            tuple(absent),
            deals,
            min(tables, len(deals)),
            doubtful,
        )

    def _size(self, match: Match, tables: int, slots: int) -> int:
        size = self._pace.usual_size(match.pairing, tables)
        if len(self._matches) > 1:
            size = min(size, batch_size.even_step(match.next_set, match.last, tables))
        if self._memory.block:
            size = max(size, self._pace.size_to_repay_seating(match.pairing))
        return min(size, batch_size.MAX_SETS, math.ceil(self._missing / slots))

    def _follow_format(self) -> None:
        """Asked only when it matters, so that a format does not plan anew for each restored set."""
        if self._stale:
            self._stale = False
            for pairing, last in self.format.wanted().items():
                if self.plan.withdrawn.isdisjoint(pairing):
                    match = self._match(pairing)
                    self._missing -= match.missing
                    match.last = last
                    self._missing += match.missing
                    self._queue.update(match)

    def _count(self, match: Match, result: SetResult) -> None:
        match.done += 1
        self.sets_done += self.plan.withdrawn.isdisjoint(match.pairing)
        self._missing -= result.number <= match.last
        self.format.add(result)
        self._stale = True

    def _place_of(self, match: Match) -> Place:
        """By round, unless the bots do not all fit in memory.

        Then they are split into blocks. One block stays warm while the other bots come and play it in turn.
        """
        if not (block := self._memory.block):
            return (self._round_of(match, match.next_set), match.next_set)
        *staying, visitor = (self._index[name] for name in match.pairing)
        return (0, match.next_set, [index // block for index in staying], visitor, staying[::-1])

    def _match(self, pairing: Pairing) -> Match:
        return self._matches.get(pairing) or self._matches.setdefault(pairing, Match(pairing))

    def _reasons(self, state: State) -> dict[str, str]:
        bots = self._bots.items()
        return {
            name: bot.reason for name, bot in bots if bot.state is state and name not in self.plan.withdrawn
        }

    def _round_of(self, match: Match, number: int) -> int:
        """A set that is added to a finished league comes after all the rounds of the seeds that are public."""
        return max(self.format.round_of(match.pairing, number), self.plan.seeds[-1][0])

    def _deal(self, match: Match, number: int) -> SetSpec:
        seed = self.plan.seeds[-1][1]
        return SetSpec(seed, Origin(hash_of(seed), match.pairing, number, 0, self._round_of(match, number)))


def _forfeited_all(name: str, games: Sequence[Summary]) -> bool:
    return all(
        sum(game.seats[fault.seat] == name for fault in game.faults) >= FAULTS_TO_FORFEIT for game in games
    )
