"""Which version of each entered bot plays, and the start of a league, which fixes that for good."""

import secrets
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, NotFound
from referee.league.pairings import rounds
from referee.league.settings import check_entrants
from referee.service.paging import MAX_ID
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, Seed, Version


def find_league(session: Session, league_id: int) -> League:
    if 0 < league_id <= MAX_ID and (league := session.get(League, league_id)):
        return league
    raise NotFound(f"There is no league {league_id}.")


def entries_of(session: Session, league_id: int) -> Sequence[Entry]:
    return session.scalars(select(Entry).where(Entry.league_id == league_id).order_by(Entry.id)).all()


def withdrawn_from(session: Session, league_id: int) -> Sequence[int]:
    """The ids of the entries whose games no longer count."""
    return session.scalars(select(Entry.id).where(Entry.league_id == league_id, Entry.withdrawn)).all()


def fresh_seed(first_round: int = 1) -> Seed:
    return Seed(first_round, secrets.token_hex(32), typed=False)


def newest_versions(
    session: Session, bot_ids: Collection[int] | None, until: datetime | None = None, ready: bool = False
) -> dict[int, Version]:
    """For each bot, its newest version that was not rejected, or its newest that is `ready`."""
    newest = select(func.max(Version.id)).group_by(Version.bot_id)
    newest = newest.where(Version.status == "ready" if ready else Version.status != "rejected")
    if bot_ids is not None:
        newest = newest.where(Version.bot_id.in_(bot_ids))
    if until:
        newest = newest.where(Version.created_at <= until)
    return {
        version.bot_id: version for version in session.scalars(select(Version).where(Version.id.in_(newest)))
    }


def obstacle(bot: Bot, version: Version | None, players: int) -> str | None:
    """Why a bot cannot play, as far as is known yet."""
    if not version:
        return f"The bot {bot.name} has no version that passed its qualifying game."
    if version.info and players not in version.info.players:
        return f"The bot {bot.name} cannot play with {players} players."
    return None


def start_if_checked(session: Session, league: League) -> bool:
    """Start a league whose entries have closed, unless a version that came in time is still being checked."""
    entries = entries_of(session, league.id)
    versions = newest_versions(session, [entry.bot_id for entry in entries], league.closes_at)
    if any(version.status == "checking" for version in versions.values()):
        return False
    rules = league.settings.rules
    obstacles = {entry: obstacle(entry.bot, versions.get(entry.bot_id), rules.players) for entry in entries}
    names = [entry.bot.name for entry in entries if not obstacles[entry]]
    left_out = " ".join(filter(None, obstacles.values()))
    try:
        check_entrants(names, rules)
    except BadInput as error:
        raise Conflict(f"{error} {left_out}".strip()) from None
    for entry in entries:
        if obstacles[entry]:
            session.delete(entry)
        else:
            entry.version = versions[entry.bot_id]
    league.status, league.started_at = "running", now()
    league.note = f"Some entries were left out. {left_out}" if left_out else None
    league.games_total = games_a_pass(names, (), rules.sides) * league.settings.sets
    return True


def games_a_pass(names: Collection[str], withdrawn: Collection[str], sides: int) -> int:
    gone = set(withdrawn)
    return sides * sum(gone.isdisjoint(pairing) for round_ in rounds(names, sides) for pairing in round_)
