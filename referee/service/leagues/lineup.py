"""A league's entries, and its start, which fixes for good the version that each bot plays."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, NotFound
from referee.league.settings import check_budget_links, check_entrants
from referee.service.leagues.default_entries import left_out_sentence, unentered
from referee.service.leagues.eligibility import newest_versions, obstacle
from referee.service.leagues.progress import update_progress
from referee.service.leagues.seeds import any_team_code, fresh_seed, guessable
from referee.service.leagues.transitions import transition
from referee.service.paging import MAX_ID
from referee.service.people.access import Actor
from referee.service.site import Site
from referee.store.models import Entry, League


def find_league(session: Session, league_id: int) -> League:
    if 0 < league_id <= MAX_ID and (league := session.get(League, league_id)):
        return league
    raise NotFound(f"There is no league {league_id}.")


def league_for(session: Session, actor: Actor, league_id: int) -> League:
    """To those who have no part in a challenge, it does not exist."""
    league = find_league(session, league_id)
    if league.challenge and not any(
        actor.owns(entry.bot.team_id) for entry in entries_of(session, league_id)
    ):
        raise NotFound(f"There is no league {league_id}.")
    return league


def entries_of(session: Session, league_id: int) -> Sequence[Entry]:
    return session.scalars(select(Entry).where(Entry.league_id == league_id).order_by(Entry.id)).all()


def close_and_start(site: Site, session: Session, league: League, moment: datetime) -> bool:
    """Close the entries, if they are still open, and start unless a version that came in time has no verdict."""
    league.closes_at = min(league.closes_at or moment, moment)
    others = unentered(session, league)
    session.add_all(Entry(league_id=league.id, bot=bot) for bot in others.bots)
    if site.uploads.arrived_by(league.closes_at):
        return False
    entries = entries_of(session, league.id)
    wanted = [entry for entry in entries if not entry.withdrawn]
    versions = newest_versions(session, [entry.bot_id for entry in wanted], league.closes_at)
    if any(version.status == "checking" for version in versions.values()):
        return False
    rules, schedule = league.settings.rules, league.settings.schedule
    obstacles = {entry: obstacle(entry.bot, versions.get(entry.bot_id), rules.players) for entry in wanted}
    playing = [entry for entry in wanted if not obstacles[entry]]
    left_out = " ".join(filter(None, obstacles.values()))
    try:
        check_entrants([entry.bot.name for entry in playing], rules)
        check_budget_links(schedule, len(playing), rules.sides)
        if schedule.format == "gauntlet" and playing[0] is not wanted[0]:
            raise BadInput("A gauntlet cannot be played without its first bot.")
    except BadInput as error:
        raise Conflict(f"{error} {left_out}".strip()) from None
    for entry in entries:
        if entry in playing:
            entry.version = versions[entry.bot_id]
        else:
            session.delete(entry)
    league.note = f"Some entries were left out. {left_out}" if left_out else None
    if others.left_out:
        add_note(league, left_out_sentence(others.left_out))
    # A team's code can join a league after its seed was accepted, while the league waits to start.
    if guessable(league.seeds[0]) and any_team_code(entry.version for entry in playing):
        league.seeds = [fresh_seed()]
        add_note(league, "A team could have guessed the typed seed, so a random one took its place.")
    transition(league, "started", moment)
    update_progress(session, league)
    return True


def withdraw_after_start(session: Session, league: League, entry: Entry) -> None:
    """Its games stay stored, but no longer count. A recount then takes them out of the figures."""
    entry.withdrawn, entry.rank, entry.elo, entry.unplayable = True, None, None, None
    league.history, league.needs_recount = [], True
    league.revision += 1
    update_progress(session, league)


def add_note(league: League, sentence: str) -> None:
    league.note = f"{league.note} {sentence}" if league.note else sentence
