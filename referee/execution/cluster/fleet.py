"""The server's picture of its workers, and its choice of one for each batch. No I/O."""

import math
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from referee.execution.cluster.broker import RELEASE, SILENT_SECONDS, Presence
from referee.execution.executor import WorkerState
from referee.league.batch import Batch, Need

_DISTRUST_SECONDS = 60


@dataclass(eq=False)
class Member:
    presence: Presence
    heard: float
    alive: bool = False
    batches: dict[str, Need] = field(default_factory=dict)
    warm: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=32))
    """The league and name of the hosted bots that it played last."""
    sets: int = 0
    failed_at: float = -math.inf


class Fleet:
    def __init__(self, run: str, sandbox: str | None) -> None:
        self.members: dict[str, Member] = {}
        self.sandbox = sandbox
        self._run = run

    def hear(self, presence: Presence, now: float) -> bool:
        """True if the worker has just joined. It is known to be alive only once its beat has changed."""
        member = self.members.setdefault(presence.id, Member(presence, now))
        if presence.beat == member.presence.beat:
            return False
        joined = not member.alive
        member.presence, member.heard, member.alive = presence, now, True
        return joined

    def drop_silent(self, now: float) -> list[Member]:
        silent = [member for member in self.members.values() if now - member.heard > SILENT_SECONDS]
        for member in silent:
            del self.members[member.presence.id]
        return silent

    @property
    def slots(self) -> int:
        return sum(member.presence.slots for member in self._usable())

    @property
    def hosted_slots(self) -> int:
        slots: Counter[tuple[str, int]] = Counter()
        for member in self._usable():
            slots[member.presence.machine, member.presence.cores] += member.presence.slots
        return sum(min(cores, count) for (_, cores), count in slots.items())

    def free(self, need: Need) -> list[Member]:
        members = self._usable()
        # Batches from before our restart still hold shares of URL bots that we know nothing of.
        if any(
            run != self._run for member in self.members.values() for run in member.presence.batches.values()
        ):
            return []
        members = [member for member in members if len(member.batches) < member.presence.slots]
        if need >= Need.CORE:
            thinking: Counter[str] = Counter()
            for member in self.members.values():
                thinking[member.presence.machine] += sum(
                    held >= Need.CORE for held in member.batches.values()
                )
            members = [
                member for member in members if thinking[member.presence.machine] < member.presence.cores
            ]
        return [member for member in members if need < Need.SANDBOX or self._has_sandbox(member)]

    def assign(self, batch: Batch) -> Member | None:
        """A free worker that has not failed lately, with most of these bots warm, and then the least busy."""
        bots = [(batch.league, entrant.name) for entrant in batch.entrants if entrant.source.hosted]
        member = max(
            self.free(batch.need),
            key=lambda m: (
                m.heard - m.failed_at > _DISTRUST_SECONDS,
                sum(bot in m.warm for bot in bots),
                -len(m.batches) / m.presence.slots,
            ),
            default=None,
        )
        if member:
            member.batches[batch.id] = batch.need
            member.warm.extend(bot for bot in bots if bot not in member.warm)
        return member

    def states(self) -> Iterable[WorkerState]:
        for member in sorted(self.members.values(), key=lambda member: member.presence.name):
            if not member.alive:
                continue
            presence, note = member.presence, None
            if presence.release != RELEASE:
                note = (
                    f"It gets no work, because it runs Pikk {presence.release} and this site runs {RELEASE}."
                )
            elif self.sandbox and not self._has_sandbox(member):
                note = f"It gets no containers: it has {presence.sandbox or 'no Docker'}, not {self.sandbox}."
            yield WorkerState(presence.name, presence.slots, len(member.batches), member.sets, note)

    def _usable(self) -> list[Member]:
        return [
            member for member in self.members.values() if member.alive and member.presence.release == RELEASE
        ]

    def _has_sandbox(self, member: Member) -> bool:
        """Every bot must get the same limits, on whichever machine it plays."""
        offered = member.presence.sandbox
        return bool(offered) and self.sandbox in (None, offered)
