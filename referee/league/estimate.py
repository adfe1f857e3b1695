"""How long a league will take, and how much of one fits in a time budget."""

import math
from collections.abc import Mapping, Sequence, Set

import numpy as np

from protocol.rules import Rules
from referee.league.batch import Entrant
from referee.league.batch_size import MAX_TABLES
from referee.league.formats.gauntlet import gauntlet_pairings
from referee.league.pairings import groups_a_pass, sets_a_pass
from referee.league.planner import Planner
from referee.league.settings import Settings

HANDS_TO_500 = 11
CALLS_A_HAND = 45
REFEREE_SECONDS_A_CALL = 0.00003


def calls_a_game(rules: Rules) -> float:
    return CALLS_A_HAND * min(rules.max_hands, max(1, HANDS_TO_500 * rules.target / 500))


def planned_sets(settings: Settings, names: Sequence[str], withdrawn: Set[str] = frozenset()) -> int:
    """How many sets a league will have, as far as can be said without a planner and the results."""
    sides, schedule = settings.rules.sides, settings.schedule
    if schedule.games:
        return schedule.games // sides
    if schedule.format == "round-robin":
        return settings.sets * sets_a_pass(names, withdrawn, sides)
    if schedule.format == "knockout":
        return settings.sets * max(0, len(names) - len(withdrawn) - 1)
    return settings.sets * sum(withdrawn.isdisjoint(pairing) for pairing in gauntlet_pairings(names, sides))


def estimate_seconds(
    entrants: Sequence[Entrant],
    reply_ms: Mapping[str, float],
    settings: Settings,
    slots: int,
    hosted_slots: int,
) -> float:
    """Whichever runs out first: the workers, the cores, or the `concurrency` of one bot."""
    rules = settings.rules
    calls_a_side = settings.sets * calls_a_game(rules)  # a set has as many games as sides
    bots = sorted(entrants, key=lambda entrant: entrant.name)
    seconds = calls_a_side / 1000 * np.array([min(reply_ms[bot.name], settings.deadline_ms) for bot in bots])
    hosted = np.array([bot.source.hosted for bot in bots])
    tables = np.where(hosted, 1, [min(bot.info.concurrency, MAX_TABLES) for bot in bots])

    pairings = groups_a_pass(len(bots), rules.sides)
    thinking = seconds[pairings].sum(axis=1)
    at_once = np.minimum(settings.sets, tables[pairings].min(axis=1))
    matches = thinking / at_once + rules.sides * calls_a_side * REFEREE_SECONDS_A_CALL
    on_workers = matches.sum() / max(1, slots)
    on_cores = matches[hosted[pairings].any(axis=1)].sum() / max(1, hosted_slots)
    at_table = np.bincount(pairings.ravel(), thinking.repeat(rules.sides), len(bots)) / tables
    # Other formats play an unknown choice of these pairings, so they are taken to be of the same mean length.
    share = planned_sets(settings, [bot.name for bot in entrants]) / (settings.sets * len(pairings))
    return share * float(max(on_workers, on_cores, *at_table[~hosted]))


def last_round_within(planner: Planner, seconds_played: float, budget: float) -> int:
    """The last whole round that the pace so far lets a league finish. A round that has begun is played out."""
    done = planner.rounds_done()
    affordable = math.floor(done * budget / max(seconds_played, 0.001))
    # The first rounds may lack the slow bots, so plan at most twice as many rounds as are done.
    return max(1, planner.highest_round, min(affordable, 2 * done + 1))
