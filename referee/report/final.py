"""The order in which a final reveals a league's results. The script of its page only draws them."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import groupby

from msgspec import Struct

from referee.ratings.standings import Standing, Standings
from referee.report.layout import wording_of
from referee.report.standings import Facts

PODIUM = 3

FirstGames = Mapping[frozenset[str], str]
"""By the names of a knockout match's two bots, the id of its first game."""


class Finisher(Struct):
    place: int | None
    title: str
    """Its team, or else the bot."""
    remark: str
    rating: str
    record: str


class Ceremony(Struct):
    rows: list[Finisher]
    """The whole table, best first."""
    climb: list[list[int]]
    """The rows that each step reveals, from the last place up to the podium. Those that tie come together."""
    podium: list[list[int]]
    """The same for the podium, with the winners last."""


def has_final(standings: Standings) -> bool:
    """Whether the games put the bots in one order. A knockout's bracket always does."""
    return len(standings.pools) == 1


def replays_of(facts: Facts, games: FirstGames, link: Callable[[str], str]) -> list[list[str | None]]:
    """For each round of a bracket and each of its matches, the address of a game."""
    pairs = [
        [frozenset(side.name for side in tie.sides if side) for tie in ties] for ties in facts.bracket or ()
    ]
    return [[link(games[pair]) if pair in games else None for pair in round_] for round_ in pairs]


def titles_of(facts: Facts) -> dict[str, str]:
    """What a hall calls each team's bot: the team's name, and the bot's too if the team has several."""
    teams = facts.teams or {}
    bots = Counter(teams.values())
    return {bot: f"{team} ({bot})" if bots[team] > 1 else team for bot, team in teams.items()}


def ceremony(standings: Standings, facts: Facts) -> Ceremony:
    """As in the marks, sample bots take no place, unless they have only played one another."""
    table = standings.standings
    ranked = [row for row in table if not row.provisional]
    contenders = [row for row in ranked if row.name not in facts.samples] or ranked
    places: dict[str, int] = {}
    for _, tied in groupby(contenders, lambda row: row.rank):
        places |= dict.fromkeys([row.name for row in tied], len(places) + 1)

    titles = titles_of(facts)
    rows = [_finisher(row, places.get(row.name), titles, facts) for row in table]
    rows += [Finisher(None, titles.get(name, name), "no games", "", "") for name in standings.unplayed]

    steps: dict[object, list[int]] = {}
    for index, row in reversed([*enumerate(rows)]):
        steps.setdefault(row.place or ("alone", index), []).insert(0, index)
    podium = [step for step in steps.values() if (rows[step[0]].place or PODIUM + 1) <= PODIUM]
    # A sample bot that lies among the winners is left for the closing table.
    below = podium[0][-1] if podium else -1
    return Ceremony(rows, [step for step in steps.values() if step[0] > below], podium)


def _finisher(row: Standing, place: int | None, titles: dict[str, str], facts: Facts) -> Finisher:
    title = titles.get(row.name, row.name)
    if row.provisional:
        remark = "too few games for a place"
    elif row.name in facts.samples:
        remark = "" if place else "takes no place"
    else:
        remark = row.name if title == (facts.teams or {}).get(row.name) != row.name else ""
    return Finisher(place, title, remark, wording_of(row).rating, f"{row.wins}–{row.draws}–{row.losses}")
