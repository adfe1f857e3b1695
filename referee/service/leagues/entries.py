"""Entering a bot in a league, and taking one out."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from referee.errors import Conflict, Forbidden, NotFound
from referee.league.settings import MAX_BOTS
from referee.service.bots.versions import find_bot
from referee.service.leagues.default_entries import unentered
from referee.service.leagues.eligibility import is_teams_copy, newest_versions, obstacle
from referee.service.leagues.growing import admit_late
from referee.service.leagues.lineup import entries_of, league_for, withdraw_after_start
from referee.service.leagues.views import LeagueView, get_league, taking_entries
from referee.service.people.access import Actor, need_sign_in
from referee.service.results.derived import wait_for_recount
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League


def enter(site: Site, actor: Actor, league_id: int, bot_name: str) -> LeagueView:
    """The bot plays with the newest version that it has at the close. The organiser can also admit it late."""
    need_sign_in(actor)
    asked_at = now()  # before the wait for the database, which may pass the closing time
    with site.database.write() as session:
        league, bot = league_for(session, actor, league_id), find_bot(session, bot_name)
        if not actor.owns(bot.team_id):
            raise Forbidden("You can enter only your own bots.")
        if actor.organiser and league.stands_alone and league.started_at:
            admit_late(site, session, league, bot)
        elif taking_entries(league, asked_at) or (
            actor.organiser and league.stands_alone and league.status == "open"
        ):
            _enter_in_time(session, actor, league, bot)
        else:
            raise Conflict("This league's entries are closed.")
    site.changed()
    wait_for_recount(site, league_id, patience=2)
    return get_league(site, actor, league_id)


def _enter_in_time(session: Session, actor: Actor, league: League, bot: Bot) -> None:
    version = newest_versions(session, [bot.id], league.closes_at).get(bot.id)
    if problem := obstacle(bot, version, league.settings.rules.players):
        raise Conflict(problem)
    if not actor.organiser and version and is_teams_copy(version):
        raise Conflict("A copy of a sample bot cannot be entered: submit a bot of your own.")
    session.execute(
        delete(Entry).where(Entry.league_id == league.id, Entry.bot_id == bot.id, Entry.withdrawn)
    )
    entered = [entry.bot for entry in entries_of(session, league.id) if not entry.withdrawn]
    if bot in entered:
        raise Conflict(f"The bot {bot.name} is already entered.")
    if len(entered) >= MAX_BOTS:
        raise Conflict(f"This league is full: it can have at most {MAX_BOTS} bots.")
    ours = [other.name for other in entered if other.team_id == bot.team_id]
    if not actor.organiser and len(ours) >= league.entries_per_team:
        raise Conflict(
            f"A team can have {league.entries_per_team} of its bots in this league, "
            f"and you have entered {', '.join(ours)}: withdraw one first."
        )
    session.add(Entry(league_id=league.id, bot=bot))


def withdraw(site: Site, actor: Actor, league_id: int, bot_name: str) -> LeagueView:
    """After the start, the bot's games leave the ratings, the statistics and the export, but stay stored."""
    need_sign_in(actor)
    asked_at = now()
    with site.database.write() as session:
        league, bot = league_for(session, actor, league_id), find_bot(session, bot_name)
        if not actor.owns(bot.team_id):
            raise Forbidden("You can withdraw only your own bots.")
        if not actor.organiser and not taking_entries(league, asked_at):
            raise Forbidden("The entries are closed, so only the organiser can withdraw a bot.")
        if league.challenge:
            raise Conflict("A bot cannot be withdrawn from a challenge: cancel the challenge instead.")
        entries = entries_of(session, league_id)
        entry = next((entry for entry in entries if entry.bot is bot and not entry.withdrawn), None)
        if not entry and bot in unentered(session, league).bots:
            session.add(entry := Entry(league_id=league_id, bot=bot))
        if not entry:
            raise NotFound(f"The bot {bot.name} is not in this league.")
        if not league.started_at and bot.team_id:
            entry.withdrawn = True  # it stays until the start, so that its team is not entered by default
        elif not league.started_at:
            session.delete(entry)
        else:
            withdraw_after_start(session, league, entry)
    site.changed()
    wait_for_recount(site, league_id, patience=2)
    return get_league(site, actor, league_id)
