"""Teams: adding and inviting them, their tokens, their names and their members."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import Session

from referee.errors import Conflict, Forbidden, NotFound
from referee.service.paging import MAX_ID, Page, Paging, newest_first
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
from referee.service.people.members import MemberView, joined_columns, members_by_team, set_members
from referee.service.people.roster import Cells
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, League, Member, Team, Token
from referee.validation import check_name

MAX_TEAMS = 5000


class Credentials(Struct):
    """Only the token's hash is kept, so it cannot be shown again."""

    name: str
    token: str


class TeamView(Struct):
    name: str
    members: list[Cells]
    roster: Cells
    """The members' columns, with each column's different values joined."""
    created_at: datetime
    signed_in_at: datetime | None
    """When its token was first used."""


class TeamChanges(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    name: str | None = None
    members: list[Cells] | None = None


def create_team(site: Site, actor: Actor, name: str) -> Credentials:
    need_organiser(actor)
    with site.database.write() as session:
        return _add(session, check_name(name, "team"))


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
        return _add(session, check_name(name, "team"))


def reset_token(site: Site, actor: Actor, name: str) -> Credentials:
    """This also signs the team out everywhere."""
    need_sign_in(actor)
    with site.database.write() as session:
        team = find_team(session, name)
        if not actor.owns(team.id):
            raise Forbidden("Only the team itself and the organiser can reset its token.")
        revoke_tokens(session, "team", team.id)
        return Credentials(team.name, issue_token(session, "team", team.id))


def renew_unused_tokens(site: Site, actor: Actor) -> list[tuple[Credentials, list[Cells]]]:
    """New tokens for the teams that have never signed in, each with the team's members."""
    need_organiser(actor)
    with site.database.write() as session:
        unused = present().where(Team.signed_in_at.is_(None))
        session.execute(delete(Token).where(Token.team_id.in_(unused.with_only_columns(Team.id))))
        members = members_by_team(session)
        return [
            (
                Credentials(team.name, issue_token(session, "team", team.id)),
                [m.cells for m in members[team.id]],
            )
            for team in session.scalars(unused.order_by(Team.id)).all()
        ]


def note_sign_in(site: Site, team_id: int) -> None:
    if team_id in site.signed_in_teams:
        return
    with site.database.write() as session:
        session.execute(
            update(Team).where(Team.id == team_id, Team.signed_in_at.is_(None)).values(signed_in_at=now())
        )
    site.signed_in_teams.add(team_id)


def change_team(site: Site, actor: Actor, name: str, changes: TeamChanges) -> TeamView:
    """A renamed team keeps its token, its bots and its results."""
    need_organiser(actor)
    with site.database.write() as session:
        team = find_team(session, name)
        if changes.name is not None:
            new = check_name(changes.name, "team")
            if key_of(new) != team.key:
                _check_free(session, new)
            team.name, team.key = new, key_of(new)
            renew_standings(session, team.id)
        if changes.members is not None:
            set_members(session, team.id, changes.members)
        view = _view(team, members_by_team(session, [team.id])[team.id])
    site.changed()
    return view


def move_member(site: Site, actor: Actor, member_id: int, team_name: str | None) -> None:
    """To another team, or to none."""
    need_organiser(actor)
    with site.database.write() as session:
        _find_member(session, member_id).team_id = (
            None if team_name is None else find_team(session, team_name).id
        )


def remove_member(site: Site, actor: Actor, member_id: int) -> None:
    need_organiser(actor)
    with site.database.write() as session:
        session.delete(_find_member(session, member_id))


def list_teams(site: Site, actor: Actor, paging: Paging) -> Page[TeamView]:
    need_organiser(actor)
    with site.database.read() as session:
        page = newest_first(session, present(), Team.id, paging, lambda team: team)
        members = members_by_team(session, [team.id for team in page.items])
        return Page([_view(team, members[team.id]) for team in page.items], page.next)


def team_names(site: Site, actor: Actor) -> list[str]:
    need_organiser(actor)
    with site.database.read() as session:
        return list(session.scalars(present().with_only_columns(Team.name).order_by(Team.key)))


def get_members(site: Site, actor: Actor, name: str) -> tuple[str, list[MemberView], list[str]]:
    """The team's name as it is spelled, its members, and the headings that a new member would have."""
    need_organiser(actor)
    with site.database.read() as session:
        team = find_team(session, name)
        members = members_by_team(session, [team.id])[team.id]
        newest = select(Member.id, Member.cells, Member.team_column).order_by(Member.id.desc()).limit(1)
        models = members or [MemberView(*row) for row in session.execute(newest)]
        return team.name, members, list(joined_columns(models)) or ["Name", "Email"]


def present() -> Select[Any]:
    """The teams that were not deleted."""
    return select(Team).where(~Team.deleted)


def find_team(session: Session, name: str) -> Team:
    if team := session.scalar(select(Team).where(Team.key == key_of(name))):
        return team
    raise NotFound(f"There is no team named {name[:64]!r}.")


def add_teams(session: Session, names: list[str]) -> list[tuple[Team, str]]:
    """Each with its token."""
    added = [Team(name=name, key=key_of(name)) for name in names]
    session.add_all(added)
    session.flush()
    return [(team, issue_token(session, "team", team.id)) for team in added]


def renew_standings(session: Session, team_id: int) -> None:
    """Standings are kept in memory with their teams' names, until the league's revision changes."""
    played = select(Entry.league_id).join(Entry.bot).where(Bot.team_id == team_id)
    session.execute(update(League).where(League.id.in_(played)).values(revision=League.revision + 1))


def check_room(teams: int) -> None:
    if teams > MAX_TEAMS:
        raise Conflict(f"A site can have at most {MAX_TEAMS:,} teams.")


def _add(session: Session, name: str) -> Credentials:
    _check_free(session, name)
    check_room(1 + (session.scalar(select(func.count(Team.id)).where(~Team.deleted)) or 0))
    [(_, token)] = add_teams(session, [name])
    return Credentials(name, token)


def _check_free(session: Session, name: str) -> None:
    if session.scalar(select(Team.id).where(Team.key == key_of(name))):
        raise Conflict(f"There is already a team named {name}: choose another name.")


def _find_member(session: Session, member_id: int) -> Member:
    if 0 < member_id <= MAX_ID and (member := session.get(Member, member_id)):
        return member
    raise NotFound("That person is no longer on the roster.")


def _view(team: Team, members: list[MemberView]) -> TeamView:
    rows = [member.cells for member in members]
    return TeamView(team.name, rows, joined_columns(members), team.created_at, team.signed_in_at)
