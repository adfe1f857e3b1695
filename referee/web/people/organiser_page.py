"""The organiser's pages: the overview of teams, the site's options, assistants and the audit log."""

from flask import Response, flash, request, url_for

from referee.errors import PikkError
from referee.service import options
from referee.service.people import assistants, audit, teams
from referee.service.people.overview import get_overview
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text, ticked, value
from referee.web.pages.routing import paging


@blueprint.get("/organiser")
def organiser() -> Response:
    return _page()


@blueprint.post("/organiser/teams")
def add_team() -> Response:
    try:
        return show("people/credentials.html", team=teams.create_team(site(), actor(), text("name")))
    except PikkError as refusal:
        return _page(refusal)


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
    return _save(changes, "The options are saved.")


@blueprint.post("/organiser/home-text")
def change_home_text() -> Response:
    return _save(options.OptionChanges(home_text=text("home_text")), "The home page's text is saved.")


@blueprint.get("/organiser/site")
def site_options() -> Response:
    return _site_page()


@blueprint.post("/organiser/assistants")
def add_assistant() -> Response:
    try:
        added = assistants.add_assistant(site(), actor(), text("assistant"))
    except PikkError as refusal:
        return _site_page(refusal)
    return show("people/credentials.html", team=added, assistant=True)


@blueprint.post("/organiser/assistants/revoke")
def revoke_assistant() -> Response:
    assistants.revoke_assistant(site(), actor(), text("assistant"))
    flash("The assistant's token no longer works.")
    return go_to("forms.site_options")


@blueprint.get("/organiser/audit")
def audit_log() -> Response:
    return show(
        "people/audit.html", log=audit.list_audit(site(), actor(), paging(), request.args.get("search"))
    )


def _save(changes: options.OptionChanges, success: str) -> Response:
    try:
        options.change_options(site(), actor(), changes)
    except PikkError as refusal:
        return _site_page(refusal)
    flash(success)
    return go_to("forms.site_options")


def _site_page(refusal: PikkError | None = None) -> Response:
    return show(
        "people/site.html",
        refusal,
        options=options.get_options(site(), actor()),
        assistants=[] if actor().assistant else assistants.list_assistants(site(), actor()),
    )


def _page(refusal: PikkError | None = None) -> Response:
    overview = get_overview(site(), actor(), paging(), request.args.get("search"), request.args.get("only"))
    names = teams.team_names(site(), actor()) if overview.without_team else []
    return show("people/organiser.html", refusal, overview=overview, teams=names)
