"""The standings as CSV. The organiser's has what marking needs."""

from collections import Counter

from referee.ratings.standings import Standings
from referee.report.standings import as_csv
from referee.service.leagues.lineup import entries_of
from referee.service.people.access import Actor
from referee.service.results.queries import get_ranking
from referee.service.site import Site
from referee.store.models import Entry


def standings_csv(site: Site, actor: Actor, league_id: int) -> bytes:
    standings = get_ranking(site, actor, league_id).standings
    if not actor.organiser:
        return as_csv(standings)
    with site.database.read() as session:
        entries = [entry for entry in entries_of(session, league_id) if entry.version and not entry.withdrawn]
    return as_csv(standings, _marks(standings, entries))


def _marks(standings: Standings, entries: list[Entry]) -> dict[str, dict[str, object]]:
    versions = {entry.bot.name: entry.version for entry in entries if entry.version}
    samples = {
        name: version.source.value for name, version in versions.items() if version.source.kind == "sample"
    }
    won: Counter[tuple[str, str]] = Counter()
    played: Counter[tuple[str, str]] = Counter()
    for pair in standings.head_to_head:
        if pair.opponent in samples:
            won[pair.bot, samples[pair.opponent]] += pair.wins
            played[pair.bot, samples[pair.opponent]] += pair.wins + pair.draws + pair.losses

    marks = {}
    for name, version in versions.items():
        team = version.bot.team
        columns: dict[str, object] = {
            "team": team.name if team else None,
            "version": version.number,
            "submitted_at": version.created_at.isoformat(timespec="seconds"),
        }
        for sample in sorted({*samples.values()}):
            games = played[name, sample]
            columns[f"win_rate_vs_{sample}"] = round(won[name, sample] / games, 3) if games else None
        roster = team.roster if team else {}
        marks[name] = columns | {
            f"{title} (roster)" if title in columns else title: roster[title] for title in roster
        }
    return marks
