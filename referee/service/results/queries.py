"""A league's standings, games and statistics. While a league is hidden, only the organiser gets them."""

from collections.abc import Iterator

from msgspec import Struct
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from protocol.messages import FaultKind
from referee.errors import Conflict, Forbidden, NotFound
from referee.game.records import Record, Result
from referee.game.statistics import Statistics
from referee.report.standings import Facts
from referee.service.bots.versions import find_bot
from referee.service.leagues.lineup import league_for
from referee.service.leagues.views import LeagueView
from referee.service.paging import Page, Paging, newest_first
from referee.service.people.access import Actor, need_reader
from referee.service.results.derived import wait_for_recount
from referee.service.results.rankings import Ranking
from referee.service.site import Site
from referee.store import sets
from referee.store.counts import withdrawn_from
from referee.store.models import Entry, History, League, LeagueStatus, StoredFault, StoredSet


class GameView(Struct):
    id: str
    seats: list[str]
    result: Result
    faults: int
    absent: list[int]
    """The sides that forfeited without being called."""


class SetView(Struct):
    set: str
    round: int
    games: list[GameView]


class FaultView(Struct):
    game: str
    hand_number: int
    move: int
    kind: FaultKind
    detail: str


class Showing(Struct):
    """How one version of a bot did in one league. The rank and Elo are None before its first games."""

    league: int
    league_name: str
    status: LeagueStatus
    ladder: int | None
    version: int
    withdrawn: bool
    rank: int | None
    elo: float | None
    absent: str | None
    """For its team and the organiser: why it was no longer called."""


def get_ranking(site: Site, actor: Actor, league_id: int) -> Ranking:
    with site.database.read() as session:
        league = visible_league(site, session, actor, league_id)
    return site.rankings.of(league)


def facts_of(league: LeagueView) -> Facts:
    seed = league.seeds[-1]
    return Facts(
        title=league.name,
        rules=league.rules,
        deadline_ms=league.deadline_ms,
        games_done=league.games_done,
        games_total=league.games_total,
        seed_hash=seed.hash,
        seed=seed.seed,
        seed_typed=any(seed.typed for seed in league.seeds),
        unisolated=frozenset(entry.name for entry in league.entries if entry.isolated is False),
        teams={entry.name: entry.team for entry in league.entries if entry.team},
        samples=frozenset(entry.name for entry in league.entries if entry.sample),
        format=league.format,
        top=league.top,
        games_budget=league.games,
        anchor=league.anchor,
        bracket=league.bracket,
        seeds=league.seeds if len(league.seeds) > 1 else (),
    )


def get_history(site: Site, actor: Actor, league_id: int) -> History:
    with site.database.read() as session:
        return visible_league(site, session, actor, league_id).history


def list_sets(
    site: Site, actor: Actor, league_id: int, paging: Paging, bot: str | None = None
) -> Page[SetView]:
    def view(row: StoredSet) -> SetView:
        games = [
            GameView(game.id, game.seats, game.result, len(game.faults), game.absent)
            for game in sets.read_briefs(row.games)
        ]
        return SetView(row.key, row.round, games)

    with site.database.read() as session:
        visible_league(site, session, actor, league_id)
        query = select(StoredSet).where(StoredSet.league_id == league_id)
        withdrawn = withdrawn_from(session, league_id)
        if bot is not None:
            entry = find_entry(session, league_id, bot).id
            withdrawn -= {entry}  # a withdrawn bot's own list keeps its games
            query = query.where(
                or_(StoredSet.first == entry, StoredSet.second == entry, StoredSet.third == entry)
            )
        return newest_first(session, query.where(sets.without(withdrawn)), StoredSet.id, paging, view)


def get_game(site: Site, actor: Actor, league_id: int, game_id: str) -> tuple[Record, list[Record]]:
    """A game, and the others of its set."""
    with site.database.read() as session:
        visible_league(site, session, actor, league_id)
        key = game_id.partition("-")[0]
        games = sets.records_of(session, league_id, key) if key.isalnum() else []
    for game in games:
        if game.id == game_id:
            return game, [other for other in games if other is not game]
    raise NotFound(f"This league has no finished game {game_id[:64]!r}.")


def export_games(site: Site, actor: Actor, league_id: int) -> Iterator[bytes]:
    """`games.jsonl`, a set at a time. Access is checked now, and the games are read as they are wanted."""
    with site.database.read() as session:
        visible_league(site, session, actor, league_id)
        return sets.export(site.database, league_id, withdrawn_from(session, league_id))


def get_statistics(site: Site, actor: Actor, league_id: int, bot: str) -> Statistics:
    with site.database.read() as session:
        _need_counts(site, visible_league(site, session, actor, league_id))
        return find_entry(session, league_id, bot).statistics


def list_faults(site: Site, actor: Actor, league_id: int, bot: str, paging: Paging) -> Page[FaultView]:
    with site.database.read() as session:
        _need_counts(site, visible_league(site, session, actor, league_id))
        query = select(StoredFault).where(StoredFault.entry_id == find_entry(session, league_id, bot).id)
        return newest_first(
            session,
            query,
            StoredFault.id,
            paging,
            lambda f: FaultView(f.game, f.hand_number, f.move, f.kind, f.detail),
        )


def list_showings(site: Site, actor: Actor, bot: str, paging: Paging, hidden: bool = True) -> Page[Showing]:
    """A bot's leagues and ladder runs, newest first. With `hidden`, the organiser gets the hidden ones too."""
    need_reader(site, actor)
    with site.database.read() as session:
        query = (
            select(Entry)
            .join(League)
            .where(
                Entry.bot_id == find_bot(session, bot).id, Entry.version_id.is_not(None), ~League.challenge
            )
        )
        if not (hidden and actor.organiser):
            query = query.where(~League.hidden)
        page = newest_first(session, query, Entry.id, paging, lambda entry: entry)
        found = session.scalars(
            select(League).where(League.id.in_([entry.league_id for entry in page.items]))
        )
        leagues = {league.id: league for league in found}
        return Page([_showing(entry, leagues[entry.league_id], actor) for entry in page.items], page.next)


def visible_league(site: Site, session: Session, actor: Actor, league_id: int) -> League:
    need_reader(site, actor)
    league = league_for(session, actor, league_id)
    if league.hidden and not actor.organiser:
        raise Forbidden("This league's standings and games are hidden until the organiser reveals them.")
    return league


def _need_counts(site: Site, league: League) -> None:
    if league.needs_recount and not wait_for_recount(site, league.id, patience=5):
        raise Conflict(
            "This league's statistics are being counted again after a withdrawal: try again in a minute."
        )


def _showing(entry: Entry, league: League, actor: Actor) -> Showing:
    assert entry.version
    where = league.id, league.name, league.status, league.ladder_id
    absent = entry.absent if actor.owns(entry.bot.team_id) else None
    return Showing(*where, entry.version.number, entry.withdrawn, entry.rank, entry.elo, absent)


def find_entry(session: Session, league_id: int, name: str) -> Entry:
    entries = select(Entry).where(Entry.league_id == league_id).order_by(Entry.id)
    if entry := session.scalar(entries.join(Entry.bot).where(Entry.name == name)):
        return entry
    bot = find_bot(session, name)
    if entry := session.scalar(entries.where(Entry.bot_id == bot.id)):
        return entry
    raise NotFound(f"The bot {bot.name} is not in this league.")
