"""A team that has a bot plays, even if it forgot to enter it. Only a withdrawal keeps it out."""

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.league.settings import MAX_BOTS
from referee.service.leagues.eligibility import is_teams_copy, newest_versions, obstacle
from referee.store.models import Bot, Entry, League, Team

_MOST_NAMED = 20


class Unentered(Struct):
    bots: list[Bot]
    """Those that are entered by default when the entries close."""
    left_out: list[str]
    """The other teams that have no entry."""


def unentered(session: Session, league: League) -> Unentered:
    if league.status != "open" or not league.stands_alone or not league.settings.enter_by_default:
        return Unentered([], [])
    query = select(Bot.team_id, Entry.withdrawn).join(Entry.bot).where(Entry.league_id == league.id)
    entries = session.execute(query).all()
    playing = [team_id for team_id, withdrawn in entries if not withdrawn]
    decided = {None, *(team_id for team_id, _ in entries)}
    chosen: dict[int | None, Bot] = {}
    for version in sorted(newest_versions(session, None, league.closes_at).values(), key=lambda v: -v.id):
        bot = version.bot
        fits = len(playing) + len(chosen) < MAX_BOTS and not is_teams_copy(version)
        if fits and bot.team_id not in decided and not obstacle(bot, version, league.settings.rules.players):
            chosen.setdefault(bot.team_id, bot)
    entered = {*playing, *chosen}
    teams = session.execute(select(Team.id, Team.name).where(~Team.deleted).order_by(Team.key))
    return Unentered(
        sorted(chosen.values(), key=lambda bot: bot.key), [name for id_, name in teams if id_ not in entered]
    )


def left_out_sentence(teams: list[str]) -> str:
    more = f" and {len(teams) - _MOST_NAMED:,} more" if len(teams) > _MOST_NAMED else ""
    return f"These teams have no bot in this league: {', '.join(teams[:_MOST_NAMED])}{more}."
