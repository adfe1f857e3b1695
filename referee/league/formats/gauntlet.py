"""The first bot plays each of the others."""

from referee.league.formats.round_robin import RoundRobin
from referee.league.pairings import Pairing
from referee.league.plan import Plan


class Gauntlet(RoundRobin):
    def one_pass(self, plan: Plan) -> list[list[Pairing]]:
        """With three players it meets the others two at a time, so that each of them plays it twice."""
        first, *others = plan.names
        opponents = zip(others) if plan.sides == 2 else zip(others, others[1:] + others[:1])
        return [[pairing] for pairing in dict.fromkeys(tuple(sorted((first, *rest))) for rest in opponents)]
