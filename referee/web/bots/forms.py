"""The buttons on a bot's page."""

from flask import Response, flash

from referee.errors import Conflict
from referee.service.bots import choices
from referee.service.bots.choices import BotChanges
from referee.service.paging import MAX_ID
from referee.service.people.access import need_sign_in
from referee.validation import whole_number
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, text, value


@blueprint.post("/team/bot/<any(retire, 'bring-back', 'choose-version', 'check-again'):action>")
def change_bot(action: str) -> Response:
    need_sign_in(actor())
    name, given = text("bot"), value("version")
    number = None if given is None else whole_number("The version", given, 1, MAX_ID)
    try:
        if action == "check-again":
            choices.check_again(site(), actor(), name, number)
        elif action == "choose-version":
            choices.change_bot(site(), actor(), name, BotChanges(active_version=number))
        else:
            choices.change_bot(site(), actor(), name, BotChanges(retired=action == "retire"))
    except Conflict as refusal:
        flash(str(refusal), "error")
    return go_to("pages.bot", name=name)
