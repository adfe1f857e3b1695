"""Setting up a ladder, and the buttons on its page."""

from flask import Response, request

from referee.errors import PikkError
from referee.service.ladders import organising
from referee.service.people.access import need_organiser
from referee.web.auth import actor, site
from referee.web.leagues.forms import play_fields, play_form
from referee.web.pages.form_fields import blueprint, go_to, text, value


@blueprint.route("/ladders/new", methods=["GET", "POST"])
def new_ladder() -> Response:
    need_organiser(actor())
    if request.method != "POST":
        return play_form("ladders/new_ladder.html")
    draft = organising.LadderDraft(
        text("name"),
        value("every_seconds", blank=3600),
        entries_per_team=value("entries_per_team", blank=1),
        **play_fields(),
    )
    try:
        ladder = organising.create_ladder(site(), actor(), draft)
    except PikkError as refusal:
        return play_form("ladders/new_ladder.html", refusal)
    return go_to("pages.ladder", ladder_id=ladder.id)


@blueprint.post("/ladders/<int:ladder_id>/<any(start, stop, delete):action>")
def change_ladder(ladder_id: int, action: str) -> Response:
    if action == "delete":
        organising.delete_ladder(site(), actor(), ladder_id)
        return go_to("pages.home")
    organising.set_running(site(), actor(), ladder_id, action == "start")
    return go_to("pages.ladder", ladder_id=ladder_id)
