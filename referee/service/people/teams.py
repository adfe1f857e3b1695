"""Teams, and the three ways in: added by the organiser, from a roster, or by invitation."""

from datetime import datetime

from msgspec import Struct
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from referee.errors import Conflict, Forbidden, NotFound
from referee.service.paging import Page, Paging, newest_first
from referee.service.people.access import (
    LINK_LIFE,
    Actor,
    find_token,
    issue_token,
    key_of,
    need_organiser,
    need_sign_in,
    revoke_tokens,
)
from referee.service.people.roster import read_roster
from referee.service.site import Site
from referee.store.models import Team
from referee.validation import check_name

MAX_TEAMS = 5000


class Credentials(Struct):
    """Only the token's hash is kept, so it cannot be shown again."""

    name: str
    token: str


class TeamView(Struct):
    name: str
    roster: dict[str, str]
    created_at: datetime


class Imported(Struct):
    created: list[Credentials]
    updated: list[str]
    """Teams that were there already. Their columns are replaced, and their tokens stay."""


def create_team(site: Site, actor: Actor, name: str) -> Credentials:
    need_organiser(actor)
    with site.database.write() as session:
        return _add(session, check_name(name, "team"), {})


def import_roster(site: Site, actor: Actor, content: bytes) -> Imported:
    """All of the roster goes in, or none of it."""
    need_organiser(actor)
    roster = read_roster(content)
    imported = Imported([], [])
    with site.database.write() as session:
        known = {team.key: team for team in session.scalars(select(Team))}
        _check_room(len(known.keys() | map(key_of, roster)))
        for name, columns in roster.items():
            if team := known.get(key_of(name)):
                team.roster = columns
                imported.updated.append(team.name)
            else:
                imported.created.append(_add(session, name, columns))
    return imported


def invite(site: Site, actor: Actor) -> str:
    """A token with which anyone can make a team, for 30 days."""
    need_organiser(actor)
    with site.database.write() as session:
        return issue_token(session, "invitation", life=LINK_LIFE)


def close_invitations(site: Site, actor: Actor) -> None:
    need_organiser(actor)
    with site.database.write() as session:
        revoke_tokens(session, "invitation")


def check_invitation(site: Site, invitation: str) -> None:
    with site.database.read() as session:
        found = find_token(session, invitation)
        if not found or found.role != "invitation":
            raise Forbidden("This invitation is closed or has expired. Ask the organiser for a new one.")


def join(site: Site, invitation: str, name: str) -> Credentials:
    check_invitation(site, invitation)
    with site.database.write() as session:
        return _add(session, check_name(name, "team"), {})


def reset_token(site: Site, actor: Actor, name: str) -> Credentials:
    """This also signs the team out everywhere."""
    need_sign_in(actor)
    with site.database.write() as session:
        team = find_team(session, name)
        if not actor.owns(team.id):
            raise Forbidden("Only the team itself and the organiser can reset its token.")
        revoke_tokens(session, "team", team.id)
        return Credentials(team.name, issue_token(session, "team", team.id))


def list_teams(site: Site, actor: Actor, paging: Paging) -> Page[TeamView]:
    need_organiser(actor)
    with site.database.read() as session:
        return newest_first(
            session, select(Team), Team.id, paging, lambda t: TeamView(t.name, t.roster, t.created_at)
        )


def find_team(session: Session, name: str) -> Team:
    if team := session.scalar(select(Team).where(Team.key == key_of(name))):
        return team
    raise NotFound(f"There is no team named {name[:64]!r}.")


def _add(session: Session, name: str, roster: dict[str, str]) -> Credentials:
    if session.scalar(select(Team.id).where(Team.key == key_of(name))):
        raise Conflict(f"There is already a team named {name}: choose another name.")
    _check_room(1 + (session.scalar(select(func.count(Team.id))) or 0))
    team = Team(name=name, key=key_of(name), roster=roster)
    session.add(team)
    session.flush()
    return Credentials(name, issue_token(session, "team", team.id))


def _check_room(teams: int) -> None:
    if teams > MAX_TEAMS:
        raise Conflict(f"A site can have at most {MAX_TEAMS:,} teams.")
