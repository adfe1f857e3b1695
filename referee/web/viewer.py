"""The site's replay viewer for one file of records, as `pikk replay` serves it on this machine."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, render_template, request, url_for

from referee.errors import BadInput, NotFound, PikkError
from referee.game.records import Record
from referee.game.statistics import Statistics, count_game
from referee.local.review.store import stored_reviews
from referee.report.pages import install
from referee.report.record_file import RecordFile
from referee.report.replay import request_at

GAMES_PER_PAGE = 50
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "frame-ancestors 'none'"
)


def viewer_app(records: RecordFile) -> Flask:
    return growing_viewer_app(records.path, lambda: records)


def growing_viewer_app(path: Path, latest: Callable[[], RecordFile]) -> Flask:
    """For a file that games are still added to."""
    app = Flask(__name__, "/assets", str(files("referee.report") / "static"))
    # Against DNS rebinding: another site could point its own name at this machine, and read the games.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    install(app.jinja_env)
    app.jinja_env.globals.update(file_name=str(path), playing=False)
    counted = lru_cache(maxsize=256)(_statistics)

    @app.get("/")
    def games() -> str:
        records = latest()
        pages = math.ceil(len(records) / GAMES_PER_PAGE)
        page = min(max(request.args.get("page", 1, type=int), 1), pages)
        numbers = range(1, len(records) + 1)[(page - 1) * GAMES_PER_PAGE : page * GAMES_PER_PAGE]
        rows = [(number, _listed(records, number)) for number in numbers]
        reviewed = {number for number, record in rows if record and stored_reviews(path, record)}
        values = {"page": page, "pages": pages, "total": len(records), "bots": sorted(records.bots)}
        return render_template("viewer_games.html", rows=rows, reviewed=reviewed, **values)

    @app.get("/bot")
    def bot() -> str:
        records = latest()
        name = records.known_bot(request.args.get("name", ""))
        statistics, deadline_ms = counted(records, name)
        wrong = len(records.bots[name]) - statistics.games
        return render_template(
            "viewer_bot.html", name=name, statistics=statistics, deadline_ms=deadline_ms, wrong=wrong
        )

    @app.get("/games/<int:number>")
    def replay(number: int) -> str:
        records = latest()
        record = records.checked(number)
        others = []
        for other in records.others(number, record):
            with suppress(BadInput):
                seats = records.record(other).seats[: record.rules.sides]
                others.append((" v ".join(seats), url_for("replay", number=other)))
        values = {"number": number, "page": _page_of(number), "reviews": stored_reviews(path, record)}
        return render_template("viewer_game.html", record=record, others=others, **values)

    @app.get("/games/<int:number>/hands/<int:hand>/moves/<int:move>")
    def sent(number: int, hand: int, move: int) -> Response:
        found = request_at(latest().checked(number), hand, move)
        if not found:
            raise NotFound("No bot was called for that move of this game.")
        return Response(found[1], mimetype="application/json")

    app.register_error_handler(PikkError, refusal_page)

    @app.errorhandler(OSError)
    def unreadable(error: OSError) -> tuple[str, int]:
        return refusal_page(NotFound(f"Cannot read {path}: {error.strerror}."))

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    return app


def refusal_page(error: Exception) -> tuple[str, int]:
    return render_template("viewer.html", sentence=error), 404 if isinstance(error, NotFound) else 422


def _statistics(records: RecordFile, bot: str) -> tuple[Statistics, int]:
    """Of the bot's games that follow the rules, with the longest deadline among them."""
    by_bot: defaultdict[str, Statistics] = defaultdict(Statistics)
    deadline_ms = 1
    for number in records.bots[bot]:
        with suppress(BadInput):
            record = records.checked(number)
            count_game(record, by_bot)
            deadline_ms = max(deadline_ms, record.deadline_ms)
    return by_bot[bot], deadline_ms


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
