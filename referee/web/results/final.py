"""The full-screen page that reveals a league's results."""

from flask import render_template, url_for

from referee.report.final import replays_of, titles_of
from referee.service.results.final import get_final
from referee.web.auth import actor, site
from referee.web.pages.routing import blueprint


@blueprint.get("/leagues/<int:league_id>/final")
def final(league_id: int) -> str:
    shown = get_final(site(), actor(), league_id)

    def link(game_id: str) -> str:
        return url_for("pages.replay", league_id=league_id, game_id=game_id, spoilers="hide")

    return render_template(
        "results/final.html",
        final=shown,
        titles=titles_of(shown.facts),
        replays=replays_of(shown.facts, shown.first_games, link),
    )
