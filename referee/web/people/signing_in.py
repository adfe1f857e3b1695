"""Signing in and out, and joining by invitation."""

from flask import Response, request

from referee.errors import PikkError
from referee.service.people import teams
from referee.web import auth
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> Response:
    return sign_in_by_link(text("token")) if request.method == "POST" else show("people/sign_in.html")


@blueprint.get("/sign-in/<path:token>")
def sign_in_by_link(token: str) -> Response:
    """Where it leads depends on the token alone, so no link can send anyone to another site."""
    try:
        auth.sign_in(token)
    except PikkError as refusal:
        return show("people/sign_in.html", refusal)
    return go_to("forms.organiser" if actor().organiser else "forms.team")


@blueprint.post("/sign-out")
def sign_out() -> Response:
    auth.sign_out()
    return go_to("forms.sign_in")


@blueprint.route("/join/<invitation>", methods=["GET", "POST"])
def join(invitation: str) -> Response:
    teams.check_invitation(site(), invitation)
    if request.method != "POST":
        return show("people/join.html")
    try:
        credentials = teams.join(site(), invitation, text("name"))
    except PikkError as refusal:
        return show("people/join.html", refusal)
    auth.sign_in(credentials.token)
    return show("people/credentials.html", team=credentials)
