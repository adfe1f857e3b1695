"""A league's games, and the replay of one."""

from flask import Response, render_template, request, url_for

from referee.errors import NotFound
from referee.report.replay import request_at
from referee.service.leagues.views import get_league
from referee.service.results.game_lists import list_games
from referee.service.results.queries import get_game
from referee.web.auth import actor, site
from referee.web.pages.routing import blueprint, paging


@blueprint.get("/leagues/<int:league_id>/games")
def games(league_id: int) -> str:
    bot = request.args.get("bot") or None
    return render_template(
        "results/games.html",
        sets=list_games(site(), actor(), league_id, paging(limit=25), bot),
        league=get_league(site(), actor(), league_id),
        bot=bot,
        link=lambda game_id: url_for("pages.replay", league_id=league_id, game_id=game_id),
    )


@blueprint.get("/leagues/<int:league_id>/games/<game_id>")
def replay(league_id: int, game_id: str) -> str:
    record, others = get_game(site(), actor(), league_id, game_id)
    return render_template(
        "results/replay.html", record=record, others=others, league=get_league(site(), actor(), league_id)
    )


@blueprint.get("/leagues/<int:league_id>/games/<game_id>/hands/<int:hand>/moves/<int:move>")
def sent(league_id: int, game_id: str, hand: int, move: int) -> Response:
    """The request that the bot was sent for this move."""
    record, _ = get_game(site(), actor(), league_id, game_id)
    found = request_at(record, hand, move)
    if not found:
        raise NotFound("No bot was called for that move of this game.")
    return Response(found[1], mimetype="application/json")
