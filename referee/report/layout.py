"""The arithmetic behind the standings page: pools, the plot's axis and the heat map's cells."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import count

from markupsafe import Markup
from msgspec import Struct

from referee.ratings.standings import MEAN_ELO, HeadToHead, Standing, Standings

MOST_STEPS = 6
"""As many labels as fit on a phone."""
SHADES = 4
"""On each side of an even score: the classes run from `h0` through `h4` to `h8`."""

_NOT_MET = "<td></td>"
_ITSELF = '<td class="self"></td>'


class Axis(Struct, frozen=True):
    low: float
    high: float
    ticks: range

    def at(self, elo: float) -> str:
        """An SVG length, so that the plot stretches with its column and its dots stay round."""
        return f"{100 * min(max((elo - self.low) / (self.high - self.low), 0), 1):.1f}%"


class Wording(Struct, frozen=True):
    """A row's figures, as the page and the terminal both show them."""

    rating: str
    interval: str
    places: str
    chance_best: str


def wording_of(row: Standing) -> Wording:
    rating = f"{row.elo:.0f}"
    interval = "fixed" if row.elo_low == row.elo_high else f"{row.elo_low:.0f} to {row.elo_high:.0f}"
    if row.bound:  # only one end of the interval is known, so the rating itself would be a guess
        rating, interval = (
            f"under {row.elo_high:.0f}" if row.bound == "upper" else f"over {row.elo_low:.0f}",
            "",
        )
    places = " to ".join(map(str, dict.fromkeys(row.places))) if row.places else "provisional"
    chance = row.chance_best or 0
    return Wording(
        rating, interval, places, "" if chance <= 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"
    )


def rows_by_pool(standings: Standings) -> list[list[Standing]]:
    pools: dict[int, list[Standing]] = {}
    for row in standings.standings:
        pools.setdefault(row.pool, []).append(row)
    return [pools[pool] for pool in sorted(pools)]


def axis_for(rows: Sequence[Standing]) -> Axis:
    """Holds every known end of the ranked bots' intervals, with ticks a round number of points away from the mean."""
    shown = [row for row in rows if not row.provisional] or rows
    ends = [row.elo_high if row.bound == "upper" else row.elo_low for row in shown]
    ends += [row.elo_low if row.bound == "lower" else row.elo_high for row in shown]
    low, high = min(ends), max(ends)
    open_end = max((high - low) * 0.1, 50)
    low -= open_end * any(row.bound == "upper" for row in shown)
    high += open_end * any(row.bound == "lower" for row in shown)
    margin = max((high - low) * 0.03, 2)
    low, high = low - margin, high + margin
    steps = (factor * 10**power for power in count() for factor in (1, 2, 5))
    step: int = next(step for step in steps if high - low <= step * MOST_STEPS)
    first = MEAN_ELO + math.ceil((low - MEAN_ELO) / step) * step
    return Axis(low, high, range(first, math.floor(high) + 1, step))


def heat_rows(rows: Sequence[Standing], head_to_head: Sequence[HeadToHead]) -> list[Markup]:
    """Each bot's `<td>`s against all of `rows`. A template loop is too slow for 10,000 cells."""
    position = {row.name: index for index, row in enumerate(rows)}
    grid = [[_NOT_MET] * len(rows) for _ in rows]
    for index, cells in enumerate(grid):
        cells[index] = _ITSELF
    for pair in head_to_head:
        if pair.bot in position and pair.opponent in position:
            grid[position[pair.bot]][position[pair.opponent]] = _cell(pair.wins, pair.draws, pair.losses)
    # Safe without escaping: the cells hold numbers only.
    return [Markup("".join(cells)) for cells in grid]


@lru_cache(maxsize=16_384)
def _cell(wins: int, draws: int, losses: int) -> str:
    # Dividing last keeps halves exact, so that a pair's two cells add up to 100.
    games = wins + draws + losses
    share = (100 * wins + 50 * draws) / games
    shade = SHADES + round(SHADES * (wins - losses) / games)
    # 0 and 100 are kept for a clean sweep.
    percent = round(share) if share in (0, 100) else min(max(round(share), 1), 99)
    return f'<td class="h{shade}" title="{wins}–{draws}–{losses}">{percent}</td>'
