"""The home page."""

from flask import render_template

from referee.service.ladders.views import list_ladders
from referee.service.leagues.views import list_leagues
from referee.service.results.home import ladder_leaders, next_to_close
from referee.store.columns import now
from referee.web.auth import actor, site
from referee.web.pages.routing import blueprint, paging


@blueprint.get("/")
def home() -> str:
    ladders = list_ladders(site(), actor(), paging("ladders", 6))
    return render_template(
        "leagues/home.html",
        leagues=list_leagues(site(), actor(), paging(limit=24)),
        ladders=ladders,
        leaders={ladder.id: ladder_leaders(site(), actor(), ladder.id) for ladder in ladders.items},
        closing=next_to_close(site(), actor()),
        now=now(),
    )
