"""The organiser's page for one team: its name, its members, its token, and deleting it.

A team's name may be any text, so it is in the query or the form, and not in the path.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Response, flash, request

from referee.errors import BadInput, Conflict, NotFound
from referee.service.bots.versions import list_bots
from referee.service.paging import MAX_ID, MAX_LIMIT, Paging
from referee.service.people import erasure, teams
from referee.service.people.access import key_of, need_organiser
from referee.service.people.teams import TeamChanges
from referee.validation import whole_number
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text, value


@blueprint.get("/organiser/team")
def edit_team() -> Response:
    name, members, headings = teams.get_members(site(), actor(), request.args.get("name", ""))
    return show(
        "people/edit_team.html",
        name=name,
        members=members,
        headings=headings,
        teams=teams.team_names(site(), actor()),
        bots=list_bots(site(), actor(), Paging(limit=MAX_LIMIT), team=name).items,
    )


@blueprint.post("/organiser/team/rename")
def rename_team() -> Response:
    name = text("team")
    with _reporting("The team is renamed."):
        name = teams.change_team(site(), actor(), name, TeamChanges(name=text("name"))).name
    return _back(name)


@blueprint.post("/organiser/team/delete")
def delete_team() -> Response:
    name = text("team")
    with _reporting("The team is deleted."):
        if key_of(text("name")) != key_of(name):
            raise BadInput("Nothing was deleted, because what you typed is not the team's name.")
        erasure.delete_team(site(), actor(), name)
        name = ""
    return _back(name)


@blueprint.post("/organiser/members/add")
def add_member() -> Response:
    name, members, _ = teams.get_members(site(), actor(), text("team"))
    cells = dict(zip(request.form.getlist("heading"), map(str.strip, request.form.getlist("cell"))))
    with _reporting("The member is added."):
        teams.change_team(site(), actor(), name, TeamChanges(members=[*(m.cells for m in members), cells]))
    return _back(name)


@blueprint.post("/organiser/members/move")
def move_member() -> Response:
    target = text("to").strip() or None
    with _reporting(f"The person is now in {target[:64]}." if target else "The person now has no team."):
        teams.move_member(site(), actor(), _member(), target)
    return _back(text("team"))


@blueprint.post("/organiser/members/remove")
def remove_member() -> Response:
    with _reporting("The person's row is erased."):
        teams.remove_member(site(), actor(), _member())
    return _back(text("team"))


@contextmanager
def _reporting(success: str) -> Iterator[None]:
    need_organiser(actor())
    try:
        yield
    except (BadInput, Conflict, NotFound) as refusal:
        flash(str(refusal), "error")
    else:
        flash(success)


def _member() -> int:
    return whole_number("The person's number", value("member"), 1, MAX_ID)


def _back(team: str) -> Response:
    return go_to("forms.edit_team", name=team) if team else go_to("forms.organiser")
