"""What an adaptive league's budget is likely to settle, worked out before it is spent."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from referee.league.formats.adaptive import choose_round
from referee.league.settings import Settings
from referee.ratings.doubt import Doubt
from referee.ratings.intervals import Z_95
from referee.ratings.standings import ELO_PER_LOG_ODDS
from referee.ratings.tally import Tally

ASSUMED_SPREAD_ELO = 200
_STEPS = 5


class Forecast(Struct, frozen=True):
    games: int
    """Still to play, at most."""
    top: int | None
    gap: int
    """In Elo: neighbours in the contested places will probably be told apart if they differ by more."""
    places_settled: int
    """Of the contested gaps between one place and the next, how many that is likely to be."""
    places: int

    @property
    def sentence(self) -> str:
        where = (
            "neighbours in the table"
            if not self.top
            else "the winner and the runner-up"
            if self.top == 1
            else f"neighbours in the first {self.top} places"
        )
        return (
            f"With {self.games:,} more games, {where} will probably be told apart if they differ by more than "
            f"{self.gap} Elo. Expect that to settle about {self.places_settled} of the {self.places} "
            f"{'gap' if self.places == 1 else 'gaps'} between one place and the next."
        )


def forecast(tally: Tally, names: Sequence[str], sides: int, games: int, top: int | None) -> Forecast:
    """Plan the `games` as the league would, on the strengths that `tally` shows or else on a typical field."""
    names = sorted(names)
    quantiles = [NormalDist().inv_cdf((bot + 0.5) / len(names)) for bot in range(len(names))]
    typical = np.array(quantiles) * ASSUMED_SPREAD_ELO / ELO_PER_LOG_ODDS
    doubt = Doubt(tally, names, sides, None if tally.pairings else typical)
    unsure = doubt.gap_errors() if tally.pairings else None
    left = games // sides
    for steps_left in range(_STEPS - 1, -1, -1):
        if size := left // 2**steps_left:
            left = max(0, left - len(list(choose_round(doubt, top, size))))

    order = np.argsort(-doubt.strengths, kind="stable")[: (top or len(names)) + 1]
    neighbours = order[:-1], order[1:]
    gaps, margins = -np.diff(doubt.strengths[order]), Z_95 * doubt.gap_errors()[neighbours]
    # The gap that the league ends with is not the one expected now: it may be larger, or turn round.
    surprise = gaps if unsure is None else unsure[neighbours]
    told_apart = sum(
        1 - (found := NormalDist(gap, max(error, 1e-9))).cdf(margin) + found.cdf(-margin)
        for gap, margin, error in zip(gaps, margins, surprise)
    )
    gap = max(1, round(ELO_PER_LOG_ODDS * float(np.median(margins))))
    return Forecast(games, top, gap, round(told_apart), len(gaps))


@lru_cache(maxsize=64)
def fresh_forecast(settings: Settings, bots: int) -> str | None:
    """The sentence for a league that has not begun, if it is adaptive and has enough bots."""
    games, sides = settings.schedule.games, settings.rules.sides
    if not games or bots < sides:
        return None
    return forecast(
        Tally(), [f"{bot:03}" for bot in range(bots)], sides, games, settings.schedule.top
    ).sentence
