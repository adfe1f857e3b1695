"""Every pairing plays the same number of sets."""

from collections.abc import Mapping
from itertools import pairwise

from referee.league.pairings import Pairing, rounds
from referee.league.plan import Plan, SetResult


class RoundRobin:
    def __init__(self) -> None:
        self._first_round: dict[Pairing, int] = {}
        self._rounds_a_pass = 0
        self._wanted: dict[Pairing, int] = {}

    def one_pass(self, plan: Plan) -> list[list[Pairing]]:
        """The rounds that give every pairing one set."""
        if plan.sides == 2:
            return rounds(plan.names, 2)
        # Triples depend on the size of the field. So when bots join, the old triples stay, and theirs are added.
        one_pass, sizes = [], (0, *plan.schedule.earlier_sizes, len(plan.names))
        for before, after in pairwise(sizes):
            joined = {*plan.names[before:after]}
            one_pass += [
                [p for p in round_ if not joined.isdisjoint(p)] for round_ in rounds(plan.names[:after], 3)
            ]
        return [round_ for round_ in one_pass if round_]

    def revise(self, plan: Plan) -> None:
        one_pass = self.one_pass(plan)
        self._rounds_a_pass = len(one_pass)
        self._first_round = {pairing: first for first, round_ in enumerate(one_pass, 1) for pairing in round_}
        last_round = plan.last_round or plan.sets * len(one_pass)
        self._wanted = {
            pairing: min(plan.sets, (last_round - first) // len(one_pass) + 1)
            for pairing, first in self._first_round.items()
        }

    def add(self, result: SetResult) -> None:
        """No result changes who is to meet."""

    def wanted(self) -> Mapping[Pairing, int]:
        wanted, self._wanted = self._wanted, {}
        return wanted

    def round_of(self, pairing: Pairing, number: int) -> int:
        return (number - 1) * self._rounds_a_pass + self._first_round[pairing]

    def sets_to_come(self) -> int:
        return 0
