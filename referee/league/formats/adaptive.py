"""Links all bots, and then spends a budget of games where their order is most in doubt.

A round is chosen from all results up to the round before last. So it can start while the last round's slower sets
end, and yet it is the same round with any number of workers, and after a restart.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from referee.league.pairings import Pairing
from referee.league.plan import Plan, SetResult
from referee.ratings.core import fewest_games
from referee.ratings.doubt import Doubt, Group
from referee.ratings.estimate import Estimate
from referee.ratings.pools import linked_groups, pool_of
from referee.ratings.tally import Tally

_GROWTH = 0.05
"""A round has this share of all the sets before it, or if that is more, half as many sets as there are bots."""
_SURE_MARGINS = 1.5
"""A gap of this many 95% margins is settled. One margin would often be passed by luck in some round or other."""
_SURE_ERRORS = 3.5
"""The same for a gap with almost no upset, whose margin is too wide to be multiplied."""
_CAUTION_OF_TWO = 1.25
"""Both are this much stricter for two bots, where one lucky gap is enough to settle the league."""

Key = tuple[Pairing, int]


class Adaptive:
    def __init__(self) -> None:
        self.settled = False
        self._known = Tally()
        """The results that the next round may be chosen from. The others wait in `_later`, by round."""
        self._later: defaultdict[int, list[SetResult]] = defaultdict(list)
        self._chosen_round = 0
        self._last_set: Counter[Pairing] = Counter()
        self._spent: Counter[Pairing] = Counter()
        """The sets that have ended or are awaited."""
        self._awaited: dict[Key, int] = {}
        """The round of each."""
        self._news: dict[Pairing, int] = {}
        self._restoring = True
        self._stuck = False
        """No round can be chosen until another has ended."""
        self._open: Counter[int] = Counter()

    def revise(self, plan: Plan) -> None:
        self._plan = plan
        self._names = sorted({*plan.names} - plan.withdrawn)
        for key in [key for key in self._awaited if not plan.withdrawn.isdisjoint(key[0])]:
            self._open[self._awaited.pop(key)] -= 1
            self._spent[key[0]] -= 1
        self._news = dict(self._last_set)
        self._sets_left = (plan.schedule.games or 0) // plan.sides - self._count(self._spent)
        self._stuck = self.settled = False

    def add(self, result: SetResult) -> None:
        if (round_ := self._awaited.pop((result.pairing, result.number), None)) is None:
            self._spend(result.pairing)
        else:
            self._open[round_] -= 1
            self._stuck &= bool(self._open[round_])
        self._later[result.round].append(result)
        if self._restoring:
            # Only the last two rounds can be unfinished, and none from before the league was made to go on.
            history = max(result.round - 2, self._plan.seeds[-1][0] - 1)
            earlier = [result]
            if history > self._chosen_round:
                self._chosen_round = history
                earlier = [result for results in self._later.values() for result in results]
            for old in (result for result in earlier if result.round <= self._chosen_round):
                self._news[old.pairing] = self._last_set[old.pairing] = max(
                    self._last_set[old.pairing], old.number
                )
            self._learn(self._chosen_round - 1)

    def wanted(self) -> Mapping[Pairing, int]:
        self._restoring = False
        while not self._stuck:
            self._stuck = not self._choose_round()
        news, self._news = self._news, {}
        return news

    def round_of(self, pairing: Pairing, number: int) -> int:
        return self._awaited.get((pairing, number), self._chosen_round)

    def sets_to_come(self) -> int:
        return max(0, self._sets_left) if self._awaited else 0

    def _learn(self, last_round: int) -> None:
        for round_ in [round_ for round_ in self._later if round_ <= last_round]:
            for result in self._later.pop(round_):
                self._known.add_set(result.games)
                # If the bots changed before a restart, the last rounds were chosen anew, perhaps without this set.
                if result.number > self._last_set[result.pairing]:
                    self._news[result.pairing] = self._last_set[result.pairing] = result.number

    def _choose_round(self) -> bool:
        last, plan = self._chosen_round, self._plan
        if len(self._names) < plan.sides or any(
            count for round_, count in self._open.items() if round_ < last
        ):
            return False
        # A new seed marks where the league had ended and was made to go on, so every result was known there.
        self._learn(last if last < plan.seeds[-1][0] else last - 1)
        doubt = self._doubt()
        self.settled = is_settled(self._tally(), self._names, doubt, plan.schedule.top)
        if self.settled or (self._sets_left <= 0 and not self._open[last]):
            if self._open[last]:
                return False
            self._learn(last)
            doubt = self._doubt()
            self.settled = is_settled(self._tally(), self._names, doubt, plan.schedule.top)
        stored = {(r.pairing, r.number): r.round for results in self._later.values() for r in results}
        if self.settled or (self._sets_left <= 0 and max(self._later, default=0) <= last):
            return False

        number = {name: bot for bot, name in enumerate(self._names)}
        unknown = Counter(key[0] for key, round_ in (stored | self._awaited).items() if round_ == last)
        for pairing, sets in sorted(unknown.items()):
            if plan.withdrawn.isdisjoint(pairing):
                doubt.plan(map(number.__getitem__, pairing), sets)
        self._chosen_round += 1
        for group in choose_round(doubt, plan.schedule.top):
            self._await(tuple(self._names[bot] for bot in group), stored)
        return True

    def _await(self, pairing: Pairing, stored: Mapping[Key, int]) -> None:
        """After a restart, the last two rounds are chosen again, and some of their sets are already stored."""
        key = pairing, self._last_set[pairing] + 1
        if key not in stored:
            if self._sets_left <= 0:
                return
            self._awaited[key] = self._chosen_round
            self._open[self._chosen_round] += 1
            self._spend(pairing)
        self._news[pairing] = self._last_set[pairing] = key[1]

    def _spend(self, pairing: Pairing) -> None:
        self._spent[pairing] += 1
        self._sets_left -= self._plan.withdrawn.isdisjoint(pairing)

    def _count(self, sets: Counter[Pairing]) -> int:
        return sum(count for pairing, count in sets.items() if self._plan.withdrawn.isdisjoint(pairing))

    def _tally(self) -> Tally:
        return self._known.without(self._plan.withdrawn)

    def _doubt(self) -> Doubt:
        return Doubt(self._tally(), self._names, self._plan.sides)


def choose_round(doubt: Doubt, top: int | None, size: int | None = None) -> Iterator[Group]:
    """One group for each set, the most useful first. This does not depend on the budget, which only cuts it short."""
    bots = len(doubt.strengths)
    size = size or max(bots // 2, 2, int(_GROWTH * doubt.games.sum() / doubt.sides**2))
    links = _links(doubt)
    for group in links:
        doubt.plan(group)
        yield group
    doubt.aim_at_order(top)
    # A large round is chosen several sets at a time, which also lets a table play them without new seats.
    sets = -(-size // max(bots, 16))
    for _ in range(-(-(size - len(links)) // sets)):
        starved = int(doubt.games.argmin())
        too_few = doubt.games[starved] < 1.25 * fewest_games(doubt.games)
        group = doubt.best_group(doubt.gains(sets), starved if too_few else None)
        doubt.plan(group, sets)
        yield from [group] * sets


def _links(doubt: Doubt) -> list[Group]:
    """The fewest sets that leave all bots linked. One that has only ever been absent is not tried again here."""
    wanted = doubt.met.any(axis=1) | ~doubt.absent
    groups = linked_groups(doubt.met, wanted) if wanted.sum() >= doubt.sides else []
    chain = [int(np.where(group, doubt.games + doubt.absent * 1e9, np.inf).argmin()) for group in groups]
    spare = [int(bot) for bot in np.flatnonzero(wanted)[::-1]]
    tables = [chain[start : start + doubt.sides] for start in range(0, len(chain) - 1, doubt.sides - 1)]
    return [tuple(sorted([*dict.fromkeys(table + spare)][: doubt.sides])) for table in tables]


def is_settled(tally: Tally, names: Sequence[str], doubt: Doubt, top: int | None) -> bool:
    """Whether each of the first `top` bots is surely ahead of all that are below it in the standings."""
    order = np.argsort(-doubt.strengths, kind="stable")
    contested = np.triu(np.ones((len(order), len(order)), bool), 1)
    contested[top or len(order) :] = False
    pairs = tuple(order[side] for side in contested.nonzero())
    errors = (doubt.strengths[:, None] - doubt.strengths)[pairs] / doubt.gap_errors()[pairs]
    # Sets that nearly all split leave far less doubt than this model allows for, but never this much less.
    if errors.min() < 0.5 or len(linked_groups(doubt.met, doubt.met.sum(axis=1) > 0)) != 1:
        return False
    estimate = Estimate(pool_of(tally, names), tally.forfeits)
    gaps, margins = (estimate.strengths[:, None] - estimate.strengths)[pairs], estimate.lead[pairs]
    caution = _CAUTION_OF_TWO if len(names) == 2 else 1
    sure = (gaps > caution * _SURE_MARGINS * margins) | ((gaps > margins) & (errors > caution * _SURE_ERRORS))
    return bool((sure | (estimate.provisional & doubt.absent)[pairs[1]]).all())
