"""How many games a league has played, and how many it will have at its end."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from referee.league.estimate import planned_sets
from referee.league.planner import Planner
from referee.store.models import Entry, League, StoredSet
from referee.store.sets import without


def update_progress(session: Session, league: League, planner: Planner | None = None) -> None:
    """The planner of a league in play knows both numbers. Without one, they come from the league's rows."""
    sides = league.settings.rules.sides
    if planner:
        done, total = planner.sets_done, planner.sets_total
        league.rounds_done = planner.rounds_done()
    else:
        query = select(Entry.id, Entry.name, Entry.withdrawn).join(Entry.bot)
        entries = session.execute(query.where(Entry.league_id == league.id).order_by(Entry.id)).all()
        withdrawn = {entry.id: entry.name for entry in entries if entry.withdrawn}
        counted = select(func.count()).where(StoredSet.league_id == league.id, without(withdrawn))
        done = session.scalar(counted) or 0
        names = [entry.name for entry in entries]
        if league.ladder_id and league.games_total:  # a run plays only some of its pairings
            total = max(done, league.games_total // sides)
        else:
            total = max(done, planned_sets(league.settings, names, {*withdrawn.values()}))
        if league.status == "finished":
            total = done
        elif league.budget_seconds and league.games_total:  # only the planner knows what the budget allows
            total = min(total, league.games_total // sides)
    league.games_done, league.games_total = done * sides, total * sides
