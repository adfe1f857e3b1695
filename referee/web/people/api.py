"""Teams, their tokens, and invitations."""

from msgspec import Struct

from referee.service.paging import Page, Paging
from referee.service.people import teams
from referee.service.people.teams import Credentials, Imported, TeamView
from referee.web.api.routes import route
from referee.web.auth import actor, site


class TeamDraft(Struct, forbid_unknown_fields=True):
    name: str


class Invitation(Struct):
    invitation: str


class Joining(Struct, forbid_unknown_fields=True):
    invitation: str
    name: str


@route("POST", "/teams", "organiser", 201)
def create_team(body: TeamDraft) -> Credentials:
    """Add a team. Its token is shown only this once."""
    return teams.create_team(site(), actor(), body.name)


@route("GET", "/teams", "organiser")
def list_teams(paging: Paging) -> Page[TeamView]:
    """The teams, with their roster columns."""
    return teams.list_teams(site(), actor(), paging)


@route("POST", "/teams/roster", "organiser", 201)
def import_roster(body: bytes) -> Imported:
    """Add the teams of a CSV file. It needs a column called Team or Name."""
    return teams.import_roster(site(), actor(), body)


@route("POST", "/teams/{name}/token", "team")
def reset_token(name: str) -> Credentials:
    """Replace a team's token. Only that team and the organiser can."""
    return teams.reset_token(site(), actor(), name)


@route("POST", "/invitations", "organiser", 201)
def invite() -> Invitation:
    """Make an invitation. Anyone who has it can add a team, for 30 days."""
    return Invitation(teams.invite(site(), actor()))


@route("DELETE", "/invitations", "organiser", 204)
def close_invitations() -> None:
    """Close every invitation."""
    teams.close_invitations(site(), actor())


@route("POST", "/join", "anyone", 201)
def join(body: Joining) -> Credentials:
    """Add a team by invitation. Its token is shown only this once."""
    return teams.join(site(), body.invitation, body.name)
