"""Which versions of a ladder need games now, and which of them share a run."""

import hashlib
import math
from collections.abc import Collection, Sequence
from statistics import median_low

import numpy as np

from referee.league.formats.placement import QUICK_SECONDS, SLOWER, games_to_place
from referee.ratings.core import fewest_games
from referee.ratings.standings import Standings
from referee.service.ladders.roster import anchor_of, seconds_a_set
from referee.store.models import Ladder
from referee.store.models.leagues import LadderVersion

Targets = dict[int, int]
"""For each version of one run, by its id, the games that it is to reach."""


def digest_of(roster: Sequence[LadderVersion]) -> str:
    return hashlib.sha256(repr(sorted(member.version_id for member in roster)).encode()).hexdigest()[:16]


def runs_needed(
    ladder: Ladder, roster: Sequence[LadderVersion], table: Standings, busy: Collection[int], due: bool
) -> list[Targets]:
    """`busy` has the versions that a run is placing, and `due` says that the ladder's period has passed.

    A version gets at most one run until the ladder's versions change, so nothing can be replayed for ever.
    """
    sides, digest = ladder.settings.rules.sides, digest_of(roster)
    full = games_to_place(len(roster), ladder.settings.sets, sides)
    rows = {row.name: row for row in table.standings}
    anchor = rows.get(anchor_of(ladder).name)
    enough = max(full // 2, math.ceil(1.5 * fewest_games(np.array([row.games for row in rows.values()]))))
    slow = _slow_versions(ladder, roster)

    urgent: Targets = {}
    thin: Targets = {}
    for member in roster:
        id_, row = member.version_id, rows.get(member.version.bot.name)
        if id_ in busy or member.tried_in == digest or (member.out_of_action and not due):
            continue
        games = row.games if row else 0
        if member.out_of_action or (member.tried_in is None and games + sides <= full):
            urgent[id_] = max(full, games + sides)
        elif not row or row.provisional or row.pool != (anchor.pool if anchor else 1):
            urgent[id_] = max(enough, games + sides)
        elif games < full / 4:
            thin[id_] = max(enough, games + sides)
    # A new version often gives its neighbours back the games that they had against the one before it.
    if due or {*urgent, *busy} <= slow:
        urgent |= thin

    apart = slow | {member.version_id for member in roster if member.out_of_action}
    together = {id_: games for id_, games in urgent.items() if id_ not in apart}
    return [together] * bool(together) + [{id_: games} for id_, games in urgent.items() if id_ in apart]


def _slow_versions(ladder: Ladder, roster: Sequence[LadderVersion]) -> set[int]:
    """Each gets a run to itself, so that it uses up no other team's share of the tables or of a time budget."""
    seconds = {member.version_id: seconds_a_set(member, ladder.settings) for member in roster}
    usual = max(QUICK_SECONDS, median_low(seconds.values()))
    return {id_ for id_, own in seconds.items() if own > SLOWER * usual}
