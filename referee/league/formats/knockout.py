"""A bracket, seeded in the order of the entrants. The winner of a match goes on, and the loser is out."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import Literal

from msgspec import Struct, structs

from referee.game.records import Summary
from referee.league.pairings import Pairing
from referee.league.plan import Plan, SetResult
from referee.ratings.standings import Standings

EXTRA_SETS = 5
"""A level match gets up to this many further sets, one at a time. If it is still level, the better seed wins."""


class Side(Struct):
    name: str
    seed: int
    wins: int = 0


class Tie(Struct):
    """One match of the bracket. A side is None if it is not known yet, or if the other has a bye."""

    sides: tuple[Side | None, Side | None]
    sets: int = 0
    winner: str | None = None
    decided_by: Literal["games", "extra sets", "seed", "bye", "withdrawal"] | None = None


Bracket = list[list[Tie]]
"""The matches of each round, from the top of the page to the bottom."""


def seed_order(size: int) -> list[int]:
    """The seeds down the first round. The best two can meet only in the final, the best four only before it."""
    return [seed for top in seed_order(size // 2) for seed in (top, size + 1 - top)] if size > 1 else [1]


def champion(bracket: Bracket) -> str | None:
    return bracket[-1][0].winner


def ranked_by_bracket(table: Standings, bracket: Bracket) -> Standings:
    """A bot that went further is placed higher. Ratings order only those that went out in the same round."""
    reached = Counter(tie.winner for ties in bracket for tie in ties)
    rows = sorted(table.standings, key=lambda row: (-reached[row.name], -row.elo))
    rows = [structs.replace(row, rank=rank, pool=1, provisional=False) for rank, row in enumerate(rows, 1)]
    return structs.replace(table, standings=rows, pools=[[row.name for row in rows]] if rows else [])


class MatchScores:
    """All that a bracket needs of the results."""

    def __init__(self) -> None:
        self._sets: Counter[Pairing] = Counter()
        self._wins: Counter[tuple[Pairing, str]] = Counter()

    def add_set(self, games: Sequence[Summary]) -> None:
        pairing = tuple(sorted({*games[0].seats}))
        self._sets[pairing] += 1
        for game in games:
            first, second = game.result.places
            if first != second:
                self._wins[pairing, game.seats[second < first]] += 1

    def bracket(self, names: Sequence[str], sets: int, withdrawn: Set[str]) -> Bracket:
        """`names` are in the order of their seeds, and a match has `sets` sets."""
        seeds = {name: seed for seed, name in enumerate(names, 1)}
        size = 1 << (len(names) - 1).bit_length()
        field = [names[seed - 1] if seed <= len(names) else None for seed in seed_order(size)]
        bracket: Bracket = []
        while len(field) > 1:
            sides = [Side(name, seeds[name]) if name else None for name in field]
            bracket.append(
                [
                    self._tie(one, other, not bracket, sets, withdrawn)
                    for one, other in zip(sides[::2], sides[1::2])
                ]
            )
            field = [tie.winner for tie in bracket[-1]]
        return bracket

    def _tie(
        self, one: Side | None, other: Side | None, first_round: bool, sets: int, withdrawn: Set[str]
    ) -> Tie:
        tie = Tie((one, other))
        if not (one and other):
            if one and first_round:
                tie.winner, tie.decided_by = one.name, "bye"
            return tie
        pairing = tuple(sorted((one.name, other.name)))
        tie.sets = self._sets[pairing]
        one.wins, other.wins = self._wins[pairing, one.name], self._wins[pairing, other.name]
        if tie.sets >= sets and one.wins != other.wins:
            tie.winner = (one if one.wins > other.wins else other).name
            tie.decided_by = "games" if tie.sets == sets else "extra sets"
        elif tie.sets >= sets + EXTRA_SETS:
            tie.winner, tie.decided_by = min(one, other, key=lambda side: side.seed).name, "seed"
        elif not withdrawn.isdisjoint(pairing):
            staying = min(one, other, key=lambda side: (side.name in withdrawn, side.seed))
            tie.winner, tie.decided_by = staying.name, "withdrawal"
        return tie


class Knockout:
    def __init__(self) -> None:
        self._scores = MatchScores()
        self._rounds: dict[Pairing, int] = {}
        self._undrawn = 0

    def revise(self, plan: Plan) -> None:
        self._plan = plan

    def add(self, result: SetResult) -> None:
        self._scores.add_set(result.games)

    def wanted(self) -> Mapping[Pairing, int]:
        wanted, self._undrawn = {}, 0
        for round_, ties in enumerate(self.bracket(), 1):
            for tie in ties:
                if len(pairing := tuple(sorted(side.name for side in tie.sides if side))) == 2:
                    self._rounds[pairing] = round_
                    wanted[pairing] = tie.sets if tie.winner else max(self._plan.sets, tie.sets + 1)
                else:
                    self._undrawn += not tie.winner
        return wanted

    def round_of(self, pairing: Pairing, number: int) -> int:
        return self._rounds[pairing]

    def sets_to_come(self) -> int:
        return self._undrawn * self._plan.sets

    def bracket(self) -> Bracket:
        return self._scores.bracket(self._plan.names, self._plan.sets, self._plan.withdrawn)
