"""What a league's final shows. While the league is hidden, only the organiser gets it."""

from msgspec import Struct

from referee.errors import Conflict
from referee.report.final import Ceremony, FirstGames, ceremony, has_final
from referee.report.standings import Facts
from referee.service.leagues.views import LeagueView, get_league
from referee.service.people.access import Actor
from referee.service.results.queries import facts_of, get_ranking
from referee.service.site import Site
from referee.store.models import StoredSet
from referee.store.sets import read_briefs, scan


class Final(Struct):
    league: LeagueView
    facts: Facts
    ceremony: Ceremony
    first_games: FirstGames


def get_final(site: Site, actor: Actor, league_id: int) -> Final:
    league = get_league(site, actor, league_id)
    ranking, facts = get_ranking(site, actor, league_id), facts_of(league)
    if league.status != "finished":
        raise Conflict("Only a finished league has a final to watch, and this one is not finished.")
    if not has_final(ranking.standings):
        raise Conflict(
            "This league has no final to watch, because its games do not put all the bots in one order."
        )
    games = ranking.once("first games", lambda: first_games(site, league))
    return Final(league, facts, ceremony(ranking.standings, facts), games)


def first_games(site: Site, league: LeagueView) -> FirstGames:
    games: dict[frozenset[str], str] = {}
    for _, stored in scan(site.database, league.id, StoredSet.games) if facts_of(league).bracket else ():
        first = read_briefs(stored)[0]
        games.setdefault(frozenset(first.seats), first.id)
    return games
