"""The page of `pikk play`, beside the viewer of the games that have been played."""

import threading
from collections.abc import Callable
from functools import lru_cache

import msgspec
from flask import Flask, Response, get_template_attribute, redirect, render_template, request, url_for
from msgspec import Struct
from werkzeug.wrappers import Response as Redirect

from protocol.messages import Move
from referee.errors import BadInput, Conflict, Forbidden, PikkError
from referee.local.play.table import PersonTable
from referee.local.play.view import PERSON
from referee.local.review.judging import best_move, review_game
from referee.local.review.reviewer import Reviewer
from referee.local.review.store import save_reviews
from referee.report.record_file import RecordFile
from referee.web.viewer import growing_viewer_app, refusal_page


class _Action(Struct):
    at: int
    move: Move | None = None


def play_app(table: PersonTable, reviewer: Reviewer) -> Flask:
    @lru_cache(maxsize=1)
    def records(games_added: int) -> RecordFile:
        return RecordFile(table.saved.path)

    app = growing_viewer_app(table.saved.path, lambda: records(table.saved.added))
    app.config["MAX_CONTENT_LENGTH"] = 1024
    app.jinja_env.globals.update(playing=True)
    lock = threading.Lock()

    def state() -> dict[str, object]:
        sheet = get_template_attribute("replay_macros.html", "score_sheet")
        shown: dict[str, object] = {
            "view": table.view(),
            "sheet": str(sheet(table.side_names, table.rules, table.sheet(), linked=False)),
        }
        if record := table.save():
            shown["outcome"] = str(get_template_attribute("replay_macros.html", "outcome")(record))
            shown["replay"] = url_for("replay", number=records(table.saved.added).find(record.id))
        return shown

    def act(change: Callable[[_Action], None]) -> Response:
        """A page that is behind, as after a double click or beside another tab, is only brought up to date."""
        action = _action()
        with lock:
            if action.at == table.at:
                change(action)
            return _json(state())

    @app.before_request
    def guard() -> Redirect | None:
        # Another site can send JSON only after a preflight, which is never granted.
        ours = request.origin in (None, request.host_url.rstrip("/")) and request.is_json
        if request.method == "POST" and not ours:
            raise Forbidden("Only the table's own page can make a move.")
        return redirect(url_for("page")) if request.endpoint == "games" and not table.saved.ids else None

    @app.get("/play")
    def page() -> str:
        return render_template("play.html", table=table, reviewer=reviewer.name)

    @app.get("/play/state")
    def current() -> Response:
        with lock:
            return _json(state())

    @app.post("/play/move")
    def move() -> Response:
        return act(lambda action: table.move("" if action.move is None else action.move))

    @app.post("/play/advance")
    def advance() -> Response:
        return act(lambda action: table.advance())

    @app.post("/play/hint")
    def hint() -> Response:
        with lock:
            at, (question, decision) = table.at, table.decision()
        return _json({"at": at, "move": best_move(question, decision, reviewer.values)})

    @app.post("/play/review")
    def review() -> Response:
        with lock:
            record = table.save()
        if not record:
            raise Conflict("A game can be reviewed once it is over.")
        save_reviews(table.saved.path, record, review_game(record, [PERSON], reviewer.name, reviewer.values))
        return _json({})

    @app.errorhandler(PikkError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Response | tuple[str, int]:
        if isinstance(error, OSError):
            error = BadInput(f"Cannot use {error.filename or table.saved.path}: {error.strerror}.")
        if not request.path.startswith("/play/"):
            return refusal_page(error)
        status = 403 if isinstance(error, Forbidden) else 409 if isinstance(error, Conflict) else 422
        return _json({"error": str(error)}, status)

    return app


def _action() -> _Action:
    try:
        return msgspec.json.decode(request.get_data(), type=_Action)
    except ValueError as error:
        raise BadInput(f"That is not a move: {error}.") from None


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-store"}, "application/json")
