"""The page from which a team makes a challenge, and sees how its challenges went."""

from flask import Response, request

from referee.errors import PikkError
from referee.hosting.sources import SAMPLES
from referee.service.bots.versions import SAMPLE_SUFFIX
from referee.service.challenges import challenging
from referee.service.challenges.opponents import list_choices
from referee.service.people.access import need_sign_in
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text, value
from referee.web.pages.routing import paging


@blueprint.route("/challenges", methods=["GET", "POST"])
def challenges() -> Response:
    need_sign_in(actor())
    if request.method != "POST":
        return _page()
    numbers = {field: value(field) for field in ("version", "opponent_version", "sets")}
    try:
        draft = challenging.ChallengeDraft(text("bot"), text("opponent"), **numbers)
        league = challenging.create_challenge(site(), actor(), draft)
    except PikkError as refusal:
        return _page(refusal)
    return go_to("pages.league", league_id=league.id)


def _page(refusal: PikkError | None = None) -> Response:
    ours, others = list_choices(site(), actor())
    return show(
        "challenges/challenges.html",
        refusal,
        ours=ours,
        others=others,
        samples=[sample + SAMPLE_SUFFIX for sample in SAMPLES],
        challenges=challenging.list_challenges(site(), actor(), paging(limit=20)),
        limits=challenging,
    )
