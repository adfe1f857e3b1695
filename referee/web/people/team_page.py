"""A team's own page: what to do next, its results, its bots, the leagues that it can enter, and its token."""

from typing import IO

from flask import Response, flash, request

from referee.errors import BadInput, PikkError
from referee.hosting.sources import SAMPLES
from referee.service.bots import uploads, versions
from referee.service.leagues.eligibility import playing_versions
from referee.service.leagues.views import get_league, list_leagues
from referee.service.people import teams
from referee.service.people.access import need_sign_in
from referee.service.people.team_results import team_results
from referee.web import auth
from referee.web.auth import actor, site
from referee.web.bodies import arrived
from referee.web.pages.form_fields import blueprint, every, go_to, show, text
from referee.web.pages.routing import paging


@blueprint.get("/team")
def team() -> Response:
    need_sign_in(actor())
    return _page()


@blueprint.post("/team")
def submit_bot() -> Response:
    need_sign_in(actor())
    try:
        bot = uploads.submit(site(), actor(), _submission(), _file(), arrived())
    except PikkError as refusal:
        return _page(refusal)
    flash(f"Version {bot.version} of {bot.name} is submitted.")
    if bot.warning:
        flash(bot.warning, "error")
    return go_to("forms.team")


@blueprint.post("/team/token")
def reset_token() -> Response:
    credentials = teams.reset_token(site(), actor(), text("team"))
    if not actor().organiser:
        auth.sign_in(credentials.token)
    return show("people/credentials.html", team=credentials, reset=True)


def _submission() -> versions.Submission:
    source = text("source")
    return versions.Submission(
        name=text("name"),
        url=text("url") if source == "url" else None,
        sample=text("sample") if source == "sample" else None,
        image=text("image") if source == "image" else None,
        team=text("team").strip() or None,
    )


def _file() -> IO[bytes] | None:
    if text("source") not in ("file", ""):
        return None
    if not (file := request.files.get("file")):
        raise BadInput("Choose a file: a saved image, a Python file, or a zip with bot.py.")
    return file.stream


def _page(refusal: PikkError | None = None) -> Response:
    organiser = actor().organiser
    leagues = every(lambda asked: list_leagues(site(), actor(), asked))
    bots = versions.list_bots(site(), actor(), paging(), mine=not organiser)
    names = [bot.name for bot in bots.items]
    return show(
        "people/team.html",
        refusal,
        bots=bots,
        playing=playing_versions(site(), names),
        results=None if organiser else team_results(site(), actor(), names),
        samples=SAMPLES,
        room=uploads.get_terms(site(), actor()),
        takes_urls=organiser or bool(site().options.allowed_networks),
        leagues=[get_league(site(), actor(), league.id) for league in leagues if league.taking_entries],
        teams=teams.team_names(site(), actor()) if organiser else [],
    )
