"""Places some versions on a ladder, against the opponents that tell most about them for the least table time.

Unlike a league's formats, it uses each result as soon as it is in. A ladder's run depends on all that went before
it, so it could not be played again from its seed anyway.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from referee.league.pairings import Pairing
from referee.league.plan import Plan, SetResult
from referee.ratings.doubt import Doubt, Group
from referee.ratings.pools import Floats, Mask, linked_groups
from referee.ratings.tally import Tally

QUICK_SECONDS = 0.5
"""Bots that think for less than this in a set all count as equally quick."""
SLOWER = 4
"""A bot that thinks this many times as long as is usual on its ladder is slow."""
_MOST_OPPONENTS = 21.5
"""Well-chosen games say more than a round robin's, so a larger field needs no more games than this many opponents."""
_GROWTH = 0.25
"""A round has this share of the run's sets so far."""
_FIRST_ROUND = 4


def games_to_place(bots: int, sets: int, sides: int) -> int:
    """About as informative as a round robin of `sets` sets per pairing."""
    return sides * math.floor(sets * min(bots - 1, _MOST_OPPONENTS))


@dataclass
class Contender:
    team: int | None = None
    """Two bots of one team never share a table. Those with None may meet anyone."""
    seconds: float = 0
    """How long it thinks in one set."""
    target: int = 0
    """The games that it is to reach, its earlier ones included. 0 for a mere opponent."""


class Placement:
    def __init__(
        self,
        known: Tally,
        bots: Mapping[str, Contender],
        anchor: str,
        budget_used: Callable[[], float] = lambda: 0,
    ) -> None:
        """`known` has the ladder's results among these bots, with any that this run has already stored.

        `budget_used` gives the share of the run's time that has passed.
        """
        self.bots = bots
        self.dropped: set[str] = set()
        """The bots that play no more in this run."""
        self._known, self._anchor, self._budget_used = known, anchor, budget_used
        self._names = sorted(bots)
        self._last_set: Counter[Pairing] = Counter()
        self._awaited: dict[tuple[Pairing, int], int] = {}
        """The round of each."""
        self._open: Counter[int] = Counter()
        self._news: dict[Pairing, int] = {}
        self._round = self._round_size = self._sets_done = self._to_come = 0
        self._all_chosen = False

    def revise(self, plan: Plan) -> None:
        self._sides = plan.sides
        self._news = dict(self._last_set)
        self.drop(plan.withdrawn)

    def drop(self, names: Collection[str]) -> None:
        """Their sets that have not ended are no longer wanted."""
        self.dropped.update(names)
        for pairing in [pairing for pairing in self._last_set if not self.dropped.isdisjoint(pairing)]:
            self._news[pairing] = 0
            del self._last_set[pairing]
        for key in [key for key in self._awaited if key[0] not in self._last_set]:
            self._open[self._awaited.pop(key)] -= 1
        self._all_chosen = False

    def add(self, result: SetResult) -> None:
        self._sets_done += 1
        pairing, key = result.pairing, (result.pairing, result.number)
        if key in self._awaited:
            self._open[self._awaited.pop(key)] -= 1
            self._known.add_set(result.games)
        else:  # it was stored before a restart, which may have lost sets with lower numbers
            self._round = max(self._round, result.round)
            if self.dropped.isdisjoint(pairing):
                self._last_set[pairing] = max(self._last_set[pairing], result.number)
        if absent := {game.seats[side] for game in result.games for side in game.absent} - self.dropped:
            self.drop(absent)

    def wanted(self) -> Mapping[Pairing, int]:
        # The next round is chosen while half of the last is in play, so that no table waits for a slow set.
        if not self._awaited or (not self._all_chosen and self._open[self._round] <= self._round_size / 2):
            self._choose_round()
        news, self._news = self._news, {}
        return news

    def round_of(self, pairing: Pairing, number: int) -> int:
        return self._awaited.get((pairing, number), max(1, self._round))

    def sets_to_come(self) -> int:
        return self._to_come if self._awaited else 0

    def _affordable(self) -> float:
        """How many more sets fit in the time budget, at the pace so far."""
        if not (used := self._budget_used()):
            return math.inf
        return max(1, self._sets_done) / used - self._sets_done - len(self._awaited)

    def _choose_round(self) -> None:
        affordable = self._affordable()
        if affordable < 1 and self._awaited:
            self._to_come = 0
            return
        number = {name: bot for bot, name in enumerate(self._names)}
        doubt = Doubt(self._known, self._names, self._sides)
        for pairing, sets in Counter(pairing for pairing, _ in self._awaited).items():
            doubt.plan(map(number.__getitem__, pairing), sets)
        stalled = {name for key, round_ in self._awaited.items() if round_ < self._round for name in key[0]}
        chooser = _Chooser(doubt, [self.bots[name] for name in self._names], number.get(self._anchor))
        chooser.free[[number[name] for name in self.dropped if name in number]] = False
        chooser.stalled[[number[name] for name in stalled]] = True

        size = int(min(max(_FIRST_ROUND, len(chooser.short()), _GROWTH * self._sets_done), affordable))
        groups = [*chooser.links()]
        groups += chooser.best(size - len(groups))
        self._to_come = int(max(0, min(chooser.sets_short(), affordable - len(groups))))
        self._all_chosen = len(groups) < size
        if groups:
            self._round, self._round_size = self._round + 1, len(groups)
            self._open[self._round] = len(groups)
        for group in groups:
            pairing = tuple(self._names[bot] for bot in group)
            self._news[pairing] = self._last_set[pairing] = self._last_set[pairing] + 1
            self._awaited[pairing, self._last_set[pairing]] = self._round


class _Chooser:
    """Chooses one round. Bots are numbered as in `doubt`, which is told of each choice."""

    def __init__(self, doubt: Doubt, bots: list[Contender], anchor: int | None) -> None:
        self.free = np.ones(len(bots), bool)
        self.stalled = np.zeros(len(bots), bool)
        """It still owes a set of an earlier round, so it may be busy at a slow table."""
        self._doubt, self._anchor = doubt, anchor
        self._targets = np.array([bot.target for bot in bots])
        self._seconds = np.array([max(bot.seconds, QUICK_SECONDS) for bot in bots])
        self._teams = np.array([-1 - n if bot.team is None else bot.team for n, bot in enumerate(bots)])

    def short(self) -> list[int]:
        """The bots that need more games, beginning with the one that has had the least table time."""
        games = self._doubt.games
        bots = np.flatnonzero(self.free & (games + self._doubt.sides <= self._targets))
        return [int(bot) for bot in bots[np.argsort((games * self._seconds)[bots], kind="stable")]]

    def sets_short(self) -> int:
        """About how many sets they need, given that they also meet each other."""
        missing = (self._targets - self._doubt.games)[self.short()] // self._doubt.sides
        return int(max(missing.max(initial=0), missing.sum() / self._doubt.sides))

    def links(self) -> Iterator[Group]:
        """One set for each bot that no chain of games links with the anchor. No budget is too short for these."""
        self._aim()
        for bot in np.flatnonzero(self.free & (self._targets > 0)).tolist():
            groups = [group & self.free for group in linked_groups(self._doubt.met, np.ones_like(self.free))]
            if len(groups := [group for group in groups if group.any()]) == 1:
                return
            main = max(
                groups, key=lambda group: (self._anchor is not None and group[self._anchor], group.sum())
            )
            if not main[bot] and (group := self._table(bot, self._doubt.gains(), main)):
                self._doubt.plan(group)
                yield group

    def best(self, size: int) -> Iterator[Group]:
        """One group for each set. A large round is chosen several sets at a time, which saves seating."""
        doubt, step = self._doubt, max(1, size // max(12, 2 * len(self.short())))
        alone: set[int] = set()
        self._aim()
        while size > 0 and (short := [bot for bot in self.short() if bot not in alone]):
            bot = short[0]
            sets = min(step, size, int(self._targets[bot] - doubt.games[bot]) // doubt.sides)
            if group := self._table(bot, doubt.gains(sets), self.free):
                doubt.plan(group, sets)
                size -= sets
                yield from [group] * sets
            else:
                alone.add(bot)

    def _aim(self) -> None:
        """At the gaps between the bots that are being placed and the rest, above all the anchor."""
        games, placed = self._doubt.games, self._targets > 0
        # A gap to a bot that another run has only begun to place would draw games that say little about ours.
        known = np.where(placed, 1, np.minimum(1, games / max(1, np.median(games))))
        weights = np.outer(placed, self.free * known)
        if self._anchor is not None:
            weights[placed, self._anchor] = max(1, len(weights) / 8)
        self._doubt.aim_at(weights + weights.T)

    def _table(self, bot: int, gains: Floats, first_from: Mask) -> Group | None:
        """None if too few bots of other teams are left."""
        others = self.free & (self._teams != self._teams[bot])
        usual = max(self._seconds[bot], median_low(self._seconds[others].tolist() or [0]))
        cost = np.maximum(1, self._seconds / (2 * usual)) * np.where(self.stalled, 4, 1)
        quick = self._seconds <= SLOWER * usual
        group, choice = [bot], others & first_from
        while len(group) < self._doubt.sides:
            if not choice.any():
                return None
            if (
                choice & quick
            ).any():  # a slow opponent would spend this team's table time on its own thinking
                choice = choice & quick
            worth = np.where(choice, gains[group].sum(axis=0) / cost, -np.inf)
            group.append(int(worth.argmax()))
            choice = others = others & (self._teams != self._teams[group[-1]])
        return tuple(sorted(group))
