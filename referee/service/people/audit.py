"""The audit log: who changed what, and when."""

import re
from datetime import datetime

from msgspec import Struct
from sqlalchemy import ColumnElement, Text, or_, select, type_coerce
from sqlalchemy.orm import Session

from referee.service.paging import Page, Paging, newest_first
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.models import AuditRow, Change, Team


class AuditView(Struct):
    at: datetime
    who: str
    role: str
    what: str


def record(site: Site, actor: Actor, action: str, changes: list[Change]) -> None:
    with site.database.write() as session:
        who = actor.name or "A visitor"
        row = AuditRow(role=actor.role, who=who, team_id=actor.team_id, action=action, changes=changes)
        # The request may itself have deleted a team.
        concerned = {actor.team_id, *(change.team_id for change in changes)}
        for team_id in session.scalars(select(Team.id).where(Team.deleted, Team.id.in_(concerned))).all():
            _erase(row, team_id)
        session.add(row)


def list_audit(site: Site, actor: Actor, paging: Paging, search: str | None = None) -> Page[AuditView]:
    need_organiser(actor)
    query = select(AuditRow)
    if search := (search or "").replace("\0", "").strip():
        parts = AuditRow.who, AuditRow.action, _changes_as_text()
        query = query.where(or_(*(part.icontains(search[:200], autoescape=True) for part in parts)))
    with site.database.read() as session:
        return newest_first(session, query, AuditRow.id, paging, _view)


def erase_team(session: Session, team_id: int) -> None:
    """What was done, and when, stays in the log. The names of the team and its bots go."""
    concerned = (AuditRow.team_id == team_id) | _changes_as_text().contains(f'"team_id":{team_id},')
    for row in session.scalars(select(AuditRow).where(concerned)):
        _erase(row, team_id)


def _changes_as_text() -> ColumnElement[str]:
    return type_coerce(AuditRow.changes, Text)


def _erase(row: AuditRow, team_id: int) -> None:
    if row.team_id == team_id:
        row.who = f"Deleted team {team_id}"
    row.changes = [
        Change(team_id, re.sub("“.*”", f"[erased with team {team_id}]", change.text))
        if change.team_id == team_id
        else change
        for change in row.changes
    ]


def _view(row: AuditRow) -> AuditView:
    done = "; ".join(change.text for change in row.changes)
    return AuditView(row.at, row.who, row.role, f"{row.action}: {done}." if done else f"{row.action}.")
