"""A league's archive, made as it is downloaded."""

from collections.abc import Collection, Iterator

import msgspec
from sqlalchemy import select

from referee.game.records import Record
from referee.report.archive import archive_files, zipped
from referee.service.leagues.views import get_league
from referee.service.people.access import Actor
from referee.service.results.final import first_games
from referee.service.results.queries import facts_of, visible_league
from referee.service.site import Site
from referee.store import sets
from referee.store.counts import withdrawn_from
from referee.store.models import Entry

_read_set = msgspec.json.Decoder(Record).decode_lines


def league_archive(site: Site, actor: Actor, league_id: int) -> Iterator[bytes]:
    """Access is checked now, and the games are read as they are wanted."""
    with site.database.read() as session:
        league = visible_league(site, session, actor, league_id)
        withdrawn = withdrawn_from(session, league_id)
        counts = select(Entry.name, Entry.statistics).join(Entry.bot).where(Entry.league_id == league_id)
        statistics = {row.name: row.statistics for row in session.execute(counts.where(~Entry.withdrawn))}
    view, ranking = get_league(site, actor, league_id), site.rankings.of(league)
    # A withdrawn bot's games are not in the archive, though its matches stay in a bracket.
    first = {pair: game for pair, game in first_games(site, view).items() if pair <= statistics.keys()}
    played = _sets(site, league_id, withdrawn, ranking.games)
    finished = view.status == "finished"
    return zipped(
        archive_files(ranking.standings, facts_of(view), statistics, played, first if finished else None)
    )


def _sets(site: Site, league_id: int, withdrawn: Collection[int], games: int) -> Iterator[list[Record]]:
    """The sets of the first `games` games, which the standings count. A running league may store more."""
    for lines in sets.export(site.database, league_id, withdrawn):
        if games <= 0:
            return
        yield (records := _read_set(lines))
        games -= len(records)
