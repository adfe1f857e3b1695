"""Works out, away from any request, the ratings round by round and each entry's place."""

from bisect import bisect_left
from collections.abc import Sequence

from referee.ratings.standings import elo
from referee.ratings.tally import Tally
from referee.service.leagues.lineup import entries_of, withdrawn_from
from referee.service.site import Site
from referee.store.models import History, League, StoredSet
from referee.store.sets import read_summaries, scan

MAX_POINTS = 24


def update_history(site: Site, league_id: int) -> None:
    with site.database.read() as session:
        league = session.get_one(League, league_id)
        known = league.history
        withdrawn = withdrawn_from(session, league_id)
    history = _history(site, league, withdrawn, dict(known))
    rows = {row.name: row for row in site.rankings.of(league, exact=True).standings.standings}
    with site.database.write() as session:
        entries = entries_of(session, league_id)
        if {entry.id for entry in entries if entry.withdrawn} != {*withdrawn}:
            return  # whoever withdrew a bot meanwhile calls this again
        session.get_one(League, league_id).history = history
        for entry in entries:
            row = rows.get(entry.bot.name)
            entry.rank, entry.elo = (row.rank, row.elo) if row else (None, None)


def _history(
    site: Site, league: League, withdrawn: Sequence[int], known: dict[int, dict[str, float]]
) -> History:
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
            known[point] = elo(so_far)
    return [(point, known[point]) for point in points]
