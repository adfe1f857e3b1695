"""Challenges. Each is a league, so a league's routes give its results."""

from flask import Response

from referee.service.challenges import challenging
from referee.service.challenges.challenging import ChallengeBrief, ChallengeDraft, TooManyChallenges
from referee.service.leagues.views import LeagueView
from referee.service.paging import Page, Paging
from referee.web.api.routes import blueprint, route
from referee.web.auth import actor, site
from referee.web.errors import refusal


@route("POST", "/challenges", "team", 201)
def create_challenge(body: ChallengeDraft) -> LeagueView:
    """Play one of your bots against a sample bot, another of your versions, or another team's ladder bot."""
    return challenging.create_challenge(site(), actor(), body)


@route("GET", "/challenges", "team")
def list_challenges(paging: Paging) -> Page[ChallengeBrief]:
    """The challenges that your bots play in. The organiser gets all."""
    return challenging.list_challenges(site(), actor(), paging)


@blueprint.errorhandler(TooManyChallenges)
def too_many(error: TooManyChallenges) -> Response:
    response = refusal(429, str(error))
    response.retry_after = error.seconds
    return response
