"""A league's life: which event leads from which status to which. Nothing else assigns a status."""

from datetime import datetime
from typing import Literal

from referee.errors import Conflict
from referee.store.models import League, LeagueStatus

Event = Literal["started", "paused", "resumed", "extended", "finished", "cancelled"]

FIRST_STATUS: LeagueStatus = "open"
ENDED: tuple[LeagueStatus, ...] = ("finished", "cancelled")

TRANSITIONS: dict[Event, dict[LeagueStatus, LeagueStatus]] = {
    "started": {"open": "running"},
    "paused": {"running": "paused"},
    "resumed": {"paused": "running"},
    "extended": {"open": "open", "running": "running", "paused": "paused", "finished": "running"},
    # The sets that were in play at a pause may be the last, and a withdrawal may leave none to play.
    "finished": {"running": "finished", "paused": "finished"},
    "cancelled": {"open": "cancelled", "running": "cancelled", "paused": "cancelled"},
}


def status_after(league: League, event: Event) -> LeagueStatus:
    """Refuses an event that cannot happen to this league now."""
    if league.status not in TRANSITIONS[event]:
        raise Conflict(f"This league is {league.status}, so it cannot be {event}.")
    return TRANSITIONS[event][league.status]


def transition(league: League, event: Event, moment: datetime) -> None:
    status = status_after(league, event)
    if league.status == "paused" and status in ("running", "finished"):
        league.note = None  # it said why the league paused
    if event == "started":
        league.started_at = moment
    league.ended_at = moment if status in ENDED else None
    league.status = status
    league.revision += 1
