"""Plays a real planner against simulated bots whose results depend only on the set."""

import random

import msgspec

from protocol.messages import Info
from protocol.rules import Rules
from referee.game.records import Places, Summary
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.batch_size import Capacity
from referee.league.plan import Plan
from referee.league.planner import Planner
from referee.ratings.tally import tally_of


def plan_of(names, schedule, players=4, sets=1):
    entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in names)
    return Plan("key", entrants, Conditions(Rules(players), 500), sets, ((1, "seed"),), schedule=schedule)


def by_strength(strengths):
    def games(pairing, number):
        luck = random.Random(f"{pairing} {number}")
        for _ in pairing:
            form = [strengths[name] + luck.gauss(0, 200) for name in pairing]
            yield Summary(
                number, pairing, Places(tuple(1 + sum(other > own for other in form) for own in form))
            )

    return games


def play(plan, games, workers=1, stored=None, stop_after=None, order=0):
    """Gives the planner, and every stored set's round and games. Batches end in a random order."""
    planner, stored, out, chance = Planner(plan), dict(stored or {}), [], random.Random(order)
    for (pairing, number), (round_, results) in stored.items():
        assert planner.restore(pairing, number, round_, results)
    while not planner.finished and len(stored) != stop_after:
        while len(out) < workers and (batch := planner.next_batch(Capacity(workers, Need.CORE, {}), 0)):
            out.append((batch, list(batch.deals)))
        batch, waiting = chance.choice(out)
        origin = waiting.pop(0).origin
        results = list(games(origin.pairing, origin.set_number))
        assert planner.accept(batch, PlayedSet(origin.set_number, [*map(msgspec.json.encode, results)], []))
        stored[origin.pairing, origin.set_number] = origin.round, results
        if not waiting:
            out.remove((batch, waiting))
            planner.close(batch, Outcome(0.01), 0)
    return planner, stored


def tally(stored):
    return tally_of(game for _, games in stored.values() for game in games)
