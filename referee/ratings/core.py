"""Chooses the core of a pool: the bots that are fitted together, and that set the scale.

A bot that only wins or only loses has no finite rating, and one with very few games has hardly any. Fitted with
the rest, either would move the mean and widen every interval. So it is left outside, and is measured against the
core afterwards.
"""

from dataclasses import dataclass

import numpy as np

from referee.ratings.pools import Ints, Mask, Pool, linked_groups


@dataclass(frozen=True)
class Split:
    core: Mask
    outsiders: list[tuple[int, Mask]]
    """In the order in which they are rated: each bot, and those that it is measured against."""


def fewest_games(games: Ints) -> float:
    """A bot with fewer games than this has far fewer than the rest, and is provisional.

    The bar grows more slowly than the others' games, because enough games give a sound rating in any company.
    """
    if not (played := np.sort(games[games > 0])).size:
        return 1
    # The second of these holds even where newcomers outnumber the others.
    usual = float(
        max(played[(len(played) - 1) * 3 // 4], played[np.searchsorted(played.cumsum(), played.sum() / 4)])
    )
    return max(1, min(usual / 4, 2 * usual**0.5))


def split(pool: Pool) -> Split:
    met = pool.results > 0
    scored = pool.points > 0
    core = pool.games > 0

    def take_out(leaving: Mask) -> bool:
        """The core must stay one group of at least two bots."""
        rest = core & ~leaving
        if not leaving.any() or rest.sum() < 2 or len(linked_groups(met, rest)) > 1:
            return False
        core[leaving] = False
        return True

    few = core & (pool.games < fewest_games(pool.games))
    if not take_out(few):
        for bot in np.flatnonzero(few):
            take_out(np.arange(len(core)) == bot)
    # Without the bot that never wins, the next one up may never win either, so these come off in layers.
    sides: list[list[Mask]] = []
    for edges in (scored, scored.T):
        sides.append([])
        while take_out(layer := core & ~edges[:, core].any(axis=1)):
            sides[-1].append(layer)

    wishes: list[tuple[int, Mask]] = []
    established = core.copy()
    for layers in sides[::-1]:
        # A bot below the core is not measured against one above it, or each would move the other.
        inside = core
        for layer in layers[::-1]:
            wishes += [(int(bot), inside) for bot in np.flatnonzero(layer)]
            inside = inside | layer
        established |= inside
    wishes += [(int(bot), established) for bot in np.flatnonzero(~established)]
    return Split(core, _in_order(wishes, met, core))


def _in_order(wishes: list[tuple[int, Mask]], met: Mask, core: Mask) -> list[tuple[int, Mask]]:
    """A bot that met none of those it should be measured against waits, and takes any that have a rating."""
    rated, order = core.copy(), []
    while wishes:
        waiting = []
        for bot, wished in wishes:
            opponents = met[bot] & rated
            if opponents.any() or not met[bot].any():
                order.append((bot, opponents & wished if (opponents & wished).any() else opponents))
                rated[bot] = True
            else:
                waiting.append((bot, wished))
        wishes = waiting
    return order
