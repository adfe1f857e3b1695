"""Every refusal as a status and a sentence: JSON for the API, and a page for a browser."""

from flask import Flask, Response, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError  # type: ignore[import-untyped]
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from referee.errors import Conflict, DamagedUpload, Forbidden, NotFound, NotSignedIn, PikkError
from referee.service.people.access import SEND_A_TOKEN
from referee.service.periodic_task import storage_trouble
from referee.web.auth import for_api, site
from referee.web.pages.wording import reworded

_STATUSES: dict[type[PikkError], int] = {
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    DamagedUpload: 409,
}


def status_of(error: PikkError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def refusal(status: int, sentence: str) -> Response:
    body: Response | str
    if for_api() or (status == 401 and request.path == "/metrics"):
        body = jsonify(error=sentence)
    elif status == 401:
        body = render_template(
            "people/sign_in.html", why=sentence if sentence != SEND_A_TOKEN else None, needed=True
        )
    else:
        body = reworded(render_template("error.html", status=status, sentence=sentence), sentence)
    response = make_response(body, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _sentence(error: HTTPException) -> str:
    if isinstance(error, CSRFError):
        return "This form is out of date, or came from another site. Load the page again and repeat it."
    return {
        404: "There is nothing at this address.",
        405: f"This address does not take {request.method}.",
        413: f"The request is too large: the limit is {(request.max_content_length or 0) // 1_000_000:,} MB.",
        429: f"Too many requests: the limit is {error.description}. Wait a little and try again.",
    }.get(error.code or 0, str(error.description))


def install(app: Flask) -> None:
    @app.errorhandler(PikkError)
    def ours(error: PikkError) -> Response:
        return refusal(status_of(error), str(error))

    @app.errorhandler(HTTPException)
    def of_http(error: HTTPException) -> Response:
        response = refusal(error.code or 500, _sentence(error))
        if isinstance(error, MethodNotAllowed):
            response.allow.update(error.valid_methods or ())
        return response

    @app.errorhandler(Exception)
    def unexpected(error: Exception) -> Response:
        if trouble := storage_trouble(error):
            site().report(trouble)
            return refusal(503, trouble)
        app.logger.error("A request to %s failed", request.endpoint, exc_info=error)
        return refusal(500, "The site failed. The organiser can find the cause in its log.")
