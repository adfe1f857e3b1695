"""The first bot plays each of the others."""

from collections.abc import Sequence

from referee.league.formats.round_robin import RoundRobin
from referee.league.pairings import Pairing
from referee.league.plan import Plan


def gauntlet_pairings(names: Sequence[str], sides: int) -> list[Pairing]:
    """With three players the first meets the others two at a time, so that each of them plays it twice."""
    first, *others = names
    opponents = zip(others) if sides == 2 else zip(others, others[1:] + others[:1])
    return [*dict.fromkeys(tuple(sorted((first, *rest))) for rest in opponents)]


class Gauntlet(RoundRobin):
    def one_pass(self, plan: Plan) -> list[list[Pairing]]:
        return [[pairing] for pairing in gauntlet_pairings(plan.names, plan.sides)]
