"""Each version's rating on a ladder. A version keeps the rating that it had when it was replaced."""

from collections.abc import Iterable, Mapping
from statistics import median

from msgspec import structs
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.service.ladders.pooling import LadderRanking
from referee.service.ladders.roster import anchor_of, roster_of
from referee.store.models import Ladder
from referee.store.models.leagues import LadderVersion, Rating

_LEAST_WITNESSES = 3


def present_ratings(ladder: Ladder, pooled: LadderRanking) -> dict[int, Rating]:
    """By the id of the version. A bot that no games link with the anchor is not on its scale."""
    rows = {row.name: row for row in pooled.ranking.standings.standings}
    anchor = rows.get(anchor_of(ladder).name)
    return {
        id_: Rating(row.elo, row.elo_low, row.elo_high, row.games, row.provisional, row.bound)
        for id_, member in pooled.members.items()
        if anchor and (row := rows.get(member.name)) and row.pool == anchor.pool
    }


def drift(roster: Iterable[LadderVersion], ratings: Mapping[int, Rating]) -> float:
    """How far the unchanged versions have moved together since their ratings were stored.

    They do when the gap between the field and the anchor is measured better. Earlier versions must move with them,
    or a team would seem to gain or lose by it.
    """
    pairs = [(member.rating, ratings.get(member.version_id)) for member in roster]
    moves = [
        new.elo - old.elo
        for old, new in pairs
        if old and new and not (old.provisional or old.bound or new.provisional or new.bound)
    ]
    return median(moves) if len(moves) >= _LEAST_WITNESSES else 0


def moved(rating: Rating, points: float) -> Rating:
    ends = {field: round(getattr(rating, field) + points, 1) for field in ("elo", "elo_low", "elo_high")}
    return structs.replace(rating, **ends)


def store_ratings(session: Session, ladder: Ladder, pooled: LadderRanking) -> None:
    """Before the ladder's versions change."""
    roster, ratings = roster_of(session, ladder.id), present_ratings(ladder, pooled)
    if points := drift(roster, ratings):
        earlier = select(LadderVersion).where(LadderVersion.ladder_id == ladder.id, ~LadderVersion.current)
        for member in session.scalars(earlier):
            member.rating = member.rating and moved(member.rating, points)
    for member in roster:
        member.rating = ratings.get(member.version_id) or member.rating
