"""Teams, their tokens, invitations, assistants and the audit log."""

from msgspec import Struct

from referee.service.paging import Page, Paging
from referee.service.people import assistants, audit, erasure, importing, overview, teams
from referee.service.people.teams import Credentials, TeamView
from referee.web.api.routes import route
from referee.web.auth import actor, site


class Named(Struct, forbid_unknown_fields=True):
    name: str


class Invitation(Struct):
    invitation: str


class Joining(Struct, forbid_unknown_fields=True):
    invitation: str
    name: str


@route("POST", "/teams", "organiser", 201)
def create_team(body: Named) -> Credentials:
    """Add a team. Its token is shown only this once."""
    return teams.create_team(site(), actor(), body.name)


@route("GET", "/teams", "organiser")
def list_teams(paging: Paging) -> Page[TeamView]:
    """The teams, with their members."""
    return teams.list_teams(site(), actor(), paging)


@route("POST", "/teams/roster", "organiser", 201)
def import_roster(
    body: bytes, team_column: str | None = None, encoding: str | None = None, dry_run: bool = False
) -> importing.Imported:
    """Import a CSV or .xlsx roster, with a row for each person. A dry run only says what would change."""
    return importing.import_roster(site(), actor(), body, team_column, encoding, dry_run)


@route("PATCH", "/teams/{name}", "organiser")
def change_team(name: str, body: teams.TeamChanges) -> TeamView:
    """Rename a team, or replace its members."""
    return teams.change_team(site(), actor(), name, body)


@route("DELETE", "/teams/{name}", "organiser", 204)
def delete_team(name: str) -> None:
    """Erase a team's people, tokens, code and logs. It leaves unfinished leagues, and finished results stay."""
    erasure.delete_team(site(), actor(), name)


@route("GET", "/overview", "organiser")
def get_overview(paging: Paging, search: str | None = None, only: str | None = None) -> overview.Overview:
    """How far each team has come. `only` is not_signed_in, no_ready_bot, last_failed or identical."""
    return overview.get_overview(site(), actor(), paging, search, only)


@route("GET", "/audit", "organiser")
def list_audit(paging: Paging, search: str | None = None) -> Page[audit.AuditView]:
    """Who changed what, and when."""
    return audit.list_audit(site(), actor(), paging, search)


@route("POST", "/assistants", "organiser", 201)
def add_assistant(body: Named) -> Credentials:
    """Add an assistant, whose token is shown only this once. An assistant cannot do this."""
    return assistants.add_assistant(site(), actor(), body.name)


@route("GET", "/assistants", "organiser")
def list_assistants() -> Page[Named]:
    """The assistants. An assistant cannot ask for this."""
    return Page([Named(name) for name in assistants.list_assistants(site(), actor())], None)


@route("DELETE", "/assistants/{name}", "organiser", 204)
def revoke_assistant(name: str) -> None:
    """Revoke an assistant's token. An assistant cannot do this."""
    assistants.revoke_assistant(site(), actor(), name)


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
