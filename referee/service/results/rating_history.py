"""A league's ratings round by round."""

from bisect import bisect_left
from collections.abc import Collection

from referee.ratings.standings import elo
from referee.ratings.tally import Tally
from referee.service.site import Site
from referee.store.models import History, League, StoredSet
from referee.store.sets import read_summaries, scan

MAX_POINTS = 24


def rating_history(
    site: Site, league: League, withdrawn: Collection[int], known: dict[int, dict[str, float]]
) -> History:
    """`known` has the ratings after the rounds that were fitted before."""
    if not league.rounds_done:
        return []
    # The step doubles as a league grows, so that most points stay and are not fitted again.
    step = 1 << ((league.rounds_done - 1) // MAX_POINTS).bit_length()
    points = [*range(step, league.rounds_done, step), league.rounds_done]
    if missing := [point for point in points if point not in known]:
        stretches = [Tally() for _ in missing]
        for _, round_, games in scan(
            site.database, league.id, StoredSet.round, StoredSet.games, skip=withdrawn
        ):
            if round_ <= missing[-1]:
                stretches[bisect_left(missing, round_)].add_set(read_summaries(games))
        so_far = Tally()
        for point, stretch in zip(missing, stretches):
            so_far.merge(stretch)
            known[point] = elo(so_far, league.settings.anchor)
    return [(point, known[point]) for point in points]
