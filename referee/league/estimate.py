"""How long a league will take, and how much of one fits in a time budget."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from referee.league.batch import Entrant
from referee.league.pairings import rounds
from referee.league.planner import MAX_TABLES, Planner
from referee.league.settings import Settings

HANDS_TO_500 = 11
CALLS_A_HAND = 45
REFEREE_SECONDS_A_CALL = 0.00003


def estimate_seconds(
    entrants: Sequence[Entrant],
    reply_ms: Mapping[str, float],
    settings: Settings,
    slots: int,
    hosted_slots: int,
) -> float:
    """Whichever runs out first: the workers, the cores, or the `concurrency` of one bot."""
    rules = settings.rules
    hands = min(rules.max_hands, max(1, HANDS_TO_500 * rules.target / 500))
    calls_a_side = settings.sets * hands * CALLS_A_HAND  # a set has as many games as sides
    seconds = {name: calls_a_side * min(ms, settings.deadline_ms) / 1000 for name, ms in reply_ms.items()}
    tables = {e.name: 1 if e.source.hosted else min(e.info.concurrency, MAX_TABLES) for e in entrants}
    hosted = {entrant.name for entrant in entrants if entrant.source.hosted}

    on_workers = on_cores = 0.0
    at_url: Counter[str] = Counter()
    for pairing in (pairing for round_ in rounds(tables, rules.sides) for pairing in round_):
        thinking = sum(seconds[name] for name in pairing)
        at_once = min(settings.sets, *(tables[name] for name in pairing))
        match = thinking / at_once + rules.sides * calls_a_side * REFEREE_SECONDS_A_CALL
        on_workers += match
        on_cores += 0 if hosted.isdisjoint(pairing) else match
        at_url.update({name: thinking / tables[name] for name in pairing if name not in hosted})
    return max(on_workers / max(1, slots), on_cores / max(1, hosted_slots), *at_url.values())


def last_round_within(planner: Planner, seconds_played: float, budget: float) -> int:
    """The last whole round that the pace so far lets a league finish. A round that has begun is played out."""
    done = planner.rounds_done()
    affordable = math.floor(done * budget / max(seconds_played, 0.001))
    # The first rounds may lack the slow bots, so the pace is trusted for no more rounds than it rests on.
    return max(1, planner.highest_round, min(affordable, 2 * done + 1))
