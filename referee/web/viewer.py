"""The site's replay viewer for one file of records, as `pikk replay` serves it on this machine."""

import math
from contextlib import suppress
from importlib.resources import files

from flask import Flask, Response, render_template, request, url_for

from referee.errors import BadInput, NotFound, PikkError
from referee.game.records import Record
from referee.report.pages import install
from referee.report.record_file import RecordFile
from referee.report.replay import request_at

GAMES_PER_PAGE = 50
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'"


def viewer_app(records: RecordFile) -> Flask:
    app = Flask(__name__, "/assets", str(files("referee.report") / "static"))
    # Against DNS rebinding: another site could point its own name at this machine, and read the games.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    install(app.jinja_env)
    app.jinja_env.globals.update(file_name=str(records.path))

    @app.get("/")
    def games() -> str:
        pages = math.ceil(len(records) / GAMES_PER_PAGE)
        page = min(max(request.args.get("page", 1, type=int), 1), pages)
        numbers = range(1, len(records) + 1)[(page - 1) * GAMES_PER_PAGE : page * GAMES_PER_PAGE]
        rows = [(number, _listed(records, number)) for number in numbers]
        return render_template("viewer_games.html", rows=rows, page=page, pages=pages, total=len(records))

    @app.get("/games/<int:number>")
    def replay(number: int) -> str:
        record = records.checked(number)
        others = []
        for other in records.others(number, record):
            with suppress(BadInput):
                seats = records.record(other).seats[: record.rules.sides]
                others.append((" v ".join(seats), url_for("replay", number=other)))
        return render_template(
            "viewer_game.html", record=record, others=others, number=number, page=_page_of(number)
        )

    @app.get("/games/<int:number>/hands/<int:hand>/moves/<int:move>")
    def sent(number: int, hand: int, move: int) -> Response:
        found = request_at(records.checked(number), hand, move)
        if not found:
            raise NotFound("No bot was called for that move of this game.")
        return Response(found[1], mimetype="application/json")

    @app.errorhandler(PikkError)
    def refuse(error: PikkError) -> tuple[str, int]:
        return render_template("viewer.html", sentence=error), 404 if isinstance(error, NotFound) else 422

    @app.errorhandler(OSError)
    def unreadable(error: OSError) -> tuple[str, int]:
        return refuse(NotFound(f"Cannot read {records.path}: {error.strerror}."))

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    return app


def _page_of(number: int) -> int:
    return math.ceil(number / GAMES_PER_PAGE)


def _listed(records: RecordFile, number: int) -> Record | None:
    """None if the record has no result to show. Its own page says what is wrong with it."""
    try:
        record = records.record(number)
    except BadInput:
        return None
    whole = len(record.result.places) == len(record.result.scores) == record.rules.sides
    return record if whole and len(record.seats) == record.rules.players else None
