"""Giving a league more to play: sets, games, a late bot, a withdrawn bot's games, or another version's."""

import math

from msgspec import structs
from sqlalchemy.orm import Session

from referee.errors import Conflict, NotFound
from referee.league.forecast import Forecast, forecast
from referee.league.pairings import rounds_a_pass
from referee.league.settings import MAX_BOTS, MAX_GAMES, MAX_SETS, Schedule, check_schedule
from referee.service.bots.versions import find_bot, find_version
from referee.service.leagues.eligibility import newest_versions, obstacle
from referee.service.leagues.lineup import entries_of, find_league
from referee.service.leagues.organising import changing
from referee.service.leagues.progress import update_progress
from referee.service.leagues.seeds import fresh_seed
from referee.service.leagues.transitions import transition
from referee.service.leagues.views import LeagueView, get_league
from referee.service.people.access import Actor, need_organiser
from referee.service.results.derived import wait_for_recount
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, Version
from referee.store.sets import delete_sets
from referee.validation import whole_number


def add_sets(site: Site, actor: Actor, league_id: int, sets: int) -> LeagueView:
    with changing(site, actor, league_id) as (session, league):
        if league.settings.schedule.games:
            raise Conflict(
                "An adaptive league has a budget of games, not sets per pairing: give it more games."
            )
        _extend(session, league)
        more = whole_number("sets", sets, 1, MAX_SETS)
        total = whole_number("A league's sets", league.settings.sets + more, 1, MAX_SETS)
        league.settings = structs.replace(league.settings, sets=total)
        if league.started_at:
            update_progress(session, league)
    return get_league(site, actor, league_id)


def settle(site: Site, actor: Actor, league_id: int, games: int, top: int | None) -> LeagueView:
    """Spend up to this many more games where the order is in doubt: all of it, or the first `top` places."""
    with changing(site, actor, league_id) as (session, league):
        schedule = _settling(league, games, top)
        _extend(session, league)
        league.settings = structs.replace(league.settings, schedule=schedule)
        if league.started_at:
            update_progress(session, league)
    return get_league(site, actor, league_id)


def forecast_settling(site: Site, actor: Actor, league_id: int, games: int, top: int | None) -> Forecast:
    need_organiser(actor)
    with site.database.read() as session:
        league = find_league(session, league_id)
        names = [entry.name for entry in entries_of(session, league_id) if not entry.withdrawn]
    schedule, sides = _settling(league, games, top), league.settings.rules.sides
    if len(names) < sides:
        raise Conflict("This league has too few bots for a table.")
    return forecast(
        site.rankings.tally_of(league), names, sides, (schedule.games or 0) - league.games_done, schedule.top
    )


def admit_late(site: Site, session: Session, league: League, bot: Bot) -> None:
    """It plays its newest ready version, and only its own games are added. A withdrawn bot comes back as it was."""
    entries = entries_of(session, league.id)
    if entry := next((entry for entry in entries if entry.bot is bot), None):
        if not entry.withdrawn:
            raise Conflict(f"The bot {bot.name} is already entered.")
        _bring_back(site, session, league, entry)
        return
    if len(entries) >= MAX_BOTS:
        raise Conflict(f"This league is full: it can have at most {MAX_BOTS} bots.")
    version = _playable(league, bot, newest_versions(session, [bot.id], ready=True).get(bot.id))
    _extend(session, league, new_seed=True)
    session.add(Entry(league_id=league.id, bot=bot, version=version))
    schedule = league.settings.schedule
    # In an adaptive league the newcomer brings an average bot's games, or a spent budget would give it none.
    share = league.settings.rules.sides * math.ceil((schedule.games or 0) / len(entries))
    games = schedule.games and schedule.games + share
    schedule = structs.replace(schedule, games=games, earlier_sizes=(*schedule.earlier_sizes, len(entries)))
    league.settings = structs.replace(league.settings, schedule=schedule)
    league.revision += 1
    update_progress(session, league)


def replace_version(site: Site, actor: Actor, league_id: int, name: str, number: int | None) -> LeagueView:
    """The bot's games are deleted, and played again by this version or by its newest, on cards that nobody has seen."""
    with changing(site, actor, league_id) as (session, league):
        bot = find_bot(session, name)
        entry = next((e for e in entries_of(session, league_id) if e.bot is bot and not e.withdrawn), None)
        if not entry:
            raise NotFound(f"The bot {bot.name} is not in this league.")
        if not league.started_at:
            raise Conflict(
                "This league has not started, so the bot plays the version that it has at the close."
            )
        newest = newest_versions(session, [bot.id], ready=True).get(bot.id)
        version = _playable(league, bot, newest if number is None else find_version(session, name, number))
        _extend(session, league, new_seed=True)
        delete_sets(session, league_id, entry.id)
        entry.version, entry.absent, entry.unplayable = version, None, None
        league.history, league.needs_recount = [], True
        update_progress(session, league)
    wait_for_recount(site, league_id, patience=2)
    return get_league(site, actor, league_id)


def _bring_back(site: Site, session: Session, league: League, entry: Entry) -> None:
    _playable(league, entry.bot, entry.version)
    # In a knockout that is over, a bot missed nothing unless an opponent went on because it had gone.
    bracket = site.rankings.of(league).bracket if league.ended_at else None
    walkovers = (tie for ties in bracket or () for tie in ties if tie.decided_by == "withdrawal")
    missed_nothing = bracket and not any(
        side and side.name == entry.name for tie in walkovers for side in tie.sides
    )
    entry.withdrawn = False
    league.history, league.needs_recount = [], True
    league.revision += 1
    if league.status != "cancelled" and not missed_nothing:
        _extend(session, league)
    update_progress(session, league)


def _extend(session: Session, league: League, new_seed: bool = False) -> None:
    """A finished league runs again, with no time budget, and on a new seed because its old one is public."""
    if not league.stands_alone:
        raise Conflict("A ladder's run or a challenge cannot be extended: make a league of its bots.")
    if league.started_at and league.settings.schedule.format == "knockout":
        raise Conflict("A knockout's bracket is fixed at its start: make a new knockout instead.")
    finished = league.status == "finished"
    transition(league, "extended", now())
    if finished and league.budget_seconds:
        a_pass = rounds_a_pass(len(entries_of(session, league.id)), league.settings.rules.sides)
        league.settings = structs.replace(league.settings, sets=math.ceil(league.rounds_done / a_pass))
        league.budget_seconds = None
    if finished or new_seed:
        league.seeds = [*league.seeds, fresh_seed(max(league.rounds_done + 1, league.seeds[-1].first_round))]


def _settling(league: League, games: int, top: int | None) -> Schedule:
    before, more = (
        league.settings.schedule,
        whole_number("games", games, league.settings.rules.sides, MAX_GAMES),
    )
    if league.status == "finished":
        asked = check_schedule("adaptive", league.games_done + more, top)
    elif before.games and top in (None, before.top):
        asked = check_schedule("adaptive", before.games + more, before.top)
    else:
        raise Conflict("Wait until this league has finished: then its top places can be settled.")
    return structs.replace(asked, earlier_sizes=before.earlier_sizes)


def _playable(league: League, bot: Bot, version: Version | None) -> Version:
    ready = version if version and version.status == "ready" else None
    if problem := obstacle(bot, ready, league.settings.rules.players):
        raise Conflict(problem)
    assert ready
    if ready.source.kind == "image" and not ready.size:
        raise Conflict(f"Version {ready.number} of {bot.name} is no longer stored: submit it again.")
    return ready
