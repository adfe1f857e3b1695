"""The marks, with a row for each person, and the standings as CSV, which hold no personal data."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select

from referee.ratings.standings import Standings
from referee.report.standings import COLUMNS, as_csv
from referee.service.bots.versions import is_sample
from referee.service.leagues.lineup import entries_of, find_league
from referee.service.people.access import Actor, need_organiser
from referee.service.people.members import beside, headings_of, members_by_team
from referee.service.results.queries import get_ranking
from referee.service.site import Site
from referee.store.models import Entry, Team

Mark = dict[str, object]

_FIGURES = [column for column in COLUMNS if column not in ("rank", "name")]


def standings_csv(site: Site, actor: Actor, league_id: int) -> bytes:
    return as_csv(get_ranking(site, actor, league_id).standings)


def marks_table(site: Site, actor: Actor, league_id: int) -> tuple[list[str], list[list[object]]]:
    """The headings and the rows. A team with several entries is marked on its best."""
    need_organiser(actor)
    with site.database.read() as session:
        league, entries = find_league(session, league_id), entries_of(session, league_id)
        teams = session.execute(select(Team.id, Team.name).where(~Team.deleted).order_by(Team.key)).all()
        members = members_by_team(session)
    standings = site.rankings.of(league, exact=True).standings
    rates = _win_rates(standings, entries)
    best = _best_marks(standings, entries, rates)

    pool = ["pool"] if len(standings.pools) > 1 else []
    ours = ["team", "bot", "rank", *_FIGURES, *pool, "version", "submitted_at", *rates, "note"]
    theirs = headings_of(member.cells for team in members.values() for member in team)
    marked = [
        (
            best.get(team.id, {"note": "No entry"}) | {"team": team.name},
            [m.cells for m in members[team.id]] or [{}],
        )
        for team in teams
    ]
    marked.sort(key=lambda pair: _order(pair[0]))
    marked.append(({"note": "No team"}, [member.cells for member in members[None]]))
    rows = [[*map(mark.get, ours), *map(cells.get, theirs)] for mark, people in marked for cells in people]
    return ours + beside(ours, theirs), rows


def _order(mark: Mark) -> tuple[object, ...]:
    return not mark.get("rank"), mark.get("pool", 0), mark.get("rank") or 0


def _best_marks(
    standings: Standings, entries: Sequence[Entry], rates: dict[str, dict[str, float]]
) -> dict[int | None, Mark]:
    """By team."""
    rows = {row.name: row for row in standings.standings}
    samples = {entry.name for entry in entries if entry.version and entry.version.source.kind == "sample"}
    sample_rows = [rows[name] for name in samples & rows.keys()]
    marks: defaultdict[int | None, list[Mark]] = defaultdict(list)
    for entry in entries:
        name, version = entry.name, entry.version
        mark: Mark = {"bot": name}
        if version:
            mark |= {
                "version": version.number,
                "submitted_at": version.created_at.isoformat(timespec="seconds"),
            }
        if row := rows.get(name):
            mark |= {column: getattr(row, column) for column in (*_FIGURES, "pool")}
            mark |= {heading: of_bot.get(name) for heading, of_bot in rates.items()}
            if name in samples:
                mark["note"] = "A copy of a sample bot"
            else:
                mark["rank"] = row.rank - sum(s.pool == row.pool and s.rank < row.rank for s in sample_rows)
        else:
            mark |= {"games": 0, "note": "Withdrawn" if entry.withdrawn else "No games yet"}
        marks[entry.bot.team_id].append(mark)
    return {
        team_id: min(
            found, key=lambda mark: (not mark.get("rank"), mark.get("note") == "Withdrawn", _order(mark))
        )
        for team_id, found in marks.items()
    }


def _win_rates(standings: Standings, entries: Sequence[Entry]) -> dict[str, dict[str, float]]:
    """By heading and bot. One bot stands for each sample: the site's own, or else a copy of the organiser's."""
    yardsticks: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: not is_sample(entry.bot)):
        if (
            entry.version
            and entry.version.source.kind == "sample"
            and not (entry.withdrawn or entry.bot.team_id)
        ):
            yardsticks.setdefault(entry.version.source.value, entry.name)
    return {
        f"win_rate_vs_{sample}": {
            pair.bot: round(pair.wins / games, 3)
            for pair in standings.head_to_head
            if pair.opponent == opponent and (games := pair.wins + pair.draws + pair.losses)
        }
        for sample, opponent in sorted(yardsticks.items())
    }
