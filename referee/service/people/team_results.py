"""How a team is doing: its places on ladders and in leagues, and its latest games."""

from msgspec import Struct

from referee.service.ladders.views import get_standings, list_ladders
from referee.service.paging import Paging
from referee.service.people.access import Actor
from referee.service.results.queries import GameView, list_sets, list_showings
from referee.service.site import Site

_BOTS, _LADDERS, _LEAGUES, _SETS = 5, 3, 3, 3


class Place(Struct):
    on_ladder: bool
    id: int
    name: str
    bot: str
    version: int
    rank: int
    elo: float


class RecentGames(Struct):
    league: int
    bot: str
    games: list[GameView]


class TeamResults(Struct):
    places: list[Place]
    recent: RecentGames | None


def team_results(site: Site, actor: Actor, bots: list[str]) -> TeamResults:
    """`bots` are the team's, the newest first."""
    places = []
    for ladder in list_ladders(site, actor, Paging(limit=_LADDERS)).items:
        pooled, _ = get_standings(site, actor, ladder.id)
        ours = {one.name: one.version for one in pooled.members.values() if one.team_id == actor.team_id}
        places += [
            Place(True, ladder.id, ladder.name, row.name, ours[row.name], row.rank, row.elo)
            for row in pooled.ranking.standings.standings
            if row.name in ours
        ]
    showings = [
        (bot, showing)
        for bot in bots[:_BOTS]
        for showing in list_showings(site, actor, bot, Paging(limit=100)).items
        if showing.rank
    ]
    showings.sort(key=lambda pair: -pair[1].league)
    places += [
        Place(False, one.league, one.league_name, bot, one.version, one.rank or 0, one.elo or 0)
        for bot, one in showings
        if not one.ladder
    ][:_LEAGUES]
    if not showings:
        return TeamResults(places, None)
    bot, latest = showings[0]
    sets = list_sets(site, actor, latest.league, Paging(limit=_SETS), bot).items
    return TeamResults(places, RecentGames(latest.league, bot, [game for one in sets for game in one.games]))
