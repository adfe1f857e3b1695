"""The organiser's page: teams, the roster, invitations and the site's options."""

from base64 import b64encode

from flask import Response, flash, request, url_for

from referee.errors import PikkError
from referee.report.spreadsheet import as_spreadsheet
from referee.service import options
from referee.service.people import teams
from referee.web.auth import actor, site
from referee.web.pages.form_fields import asked_page, blueprint, go_to, show, text, ticked, value


@blueprint.get("/organiser")
def organiser() -> Response:
    return _page()


@blueprint.post("/organiser/teams")
def add_team() -> Response:
    try:
        return show("people/credentials.html", team=teams.create_team(site(), actor(), text("name")))
    except PikkError as refusal:
        return _page(refusal)


@blueprint.post("/organiser/roster")
def import_roster() -> Response:
    upload = request.files.get("roster")
    try:
        imported = teams.import_roster(site(), actor(), upload.read() if upload else b"")
    except PikkError as refusal:
        return _page(refusal)
    rows = [(team.name, sign_in_link(team.token), team.token) for team in imported.created]
    # The tokens are not kept, so there is no later request that could fetch them: the file is in the page.
    sheet = b64encode(as_spreadsheet(["team", "sign_in_link", "token"], rows)).decode()
    return show("people/roster.html", imported=imported, download=f"data:text/csv;base64,{sheet}")


@blueprint.post("/organiser/invitations")
def invite() -> Response:
    link = url_for("forms.join", invitation=teams.invite(site(), actor()), _external=True)
    return show("people/invitation.html", link=link)


@blueprint.post("/organiser/invitations/close")
def close_invitations() -> Response:
    teams.close_invitations(site(), actor())
    flash("All invitation links are closed.")
    return go_to("forms.organiser")


@blueprint.post("/organiser/options")
def change_options() -> Response:
    changes = options.OptionChanges(
        title=text("title"),
        require_sign_in=ticked("require_sign_in"),
        qualifying_deadline_ms=value("qualifying_deadline_ms"),
        allowed_hosts=text("allowed_hosts").replace(",", " ").split(),
        allowed_registries=text("allowed_registries").replace(",", " ").split(),
        runtime_image=text("runtime_image"),
        quota_mb=value("quota_mb"),
    )
    try:
        options.change_options(site(), actor(), changes)
    except PikkError as refusal:
        return _page(refusal)
    flash("The options are saved.")
    return go_to("forms.organiser")


@blueprint.app_template_global()
def sign_in_link(token: str) -> str:
    return url_for("forms.sign_in_by_link", token=token, _external=True)


def _page(refusal: PikkError | None = None) -> Response:
    return show(
        "people/organiser.html",
        refusal,
        options=options.get_options(site(), actor()),
        teams=teams.list_teams(site(), actor(), asked_page()),
    )
