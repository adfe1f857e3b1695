"""Serves a bot's functions over HTTP. Each takes a `Decision` and returns the move."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from protocol.cards import Card
from protocol.messages import REPLY_FIELD, VERSION, Decision, Question
from protocol.review import ReviewReply, ReviewRequest
from protocol.structs import DECODE_ERRORS, decoder, encode
from sample_bots.bot import Bot, Reviewer, keep_spades_aces_and_kings, never_blind
from sample_bots.http_connection import Routes, error_body
from sample_bots.marks import Marks
from sample_bots.server import Server

if TYPE_CHECKING:
    from flask import Flask

__all__ = ["Decision", "create_app", "serve"]

_marks = Marks()
_decode_decision = decoder(Decision)


def create_app(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    *,
    draw: Callable[[Decision], bool] | None = None,
    blind: Callable[[Decision], bool] | None = None,
    review: Reviewer | None = None,
    name: str | None = None,
    players: Sequence[int] = (2, 3, 4),
) -> Flask:
    """The bot as a Flask app. An exception in a function is a 500, with its traceback on stderr."""
    from flask import Flask, Response, request  # `serve` must work without Flask

    routes = _routes(bid, play, draw, blind, review, name, players)

    def view() -> Response:
        _, answer = routes[request.path]
        status, reply = answer(request.get_data())
        return Response(reply, status, content_type="application/json")

    app = Flask(__name__, static_folder=None)
    for path, (method, _) in routes.items():
        app.add_url_rule(path, path, view, methods=[method])
    return app


def serve(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    *,
    draw: Callable[[Decision], bool] | None = None,
    blind: Callable[[Decision], bool] | None = None,
    review: Reviewer | None = None,
    name: str | None = None,
    players: Sequence[int] = (2, 3, 4),
) -> None:
    """Serve on `HOST` (127.0.0.1) and `PORT` (8080) until stopped. The functions are called one at a time."""
    routes = _routes(bid, play, draw, blind, review, name, players)
    host, port = os.environ.get("HOST") or "127.0.0.1", os.environ.get("PORT") or "8080"
    if not port.isdecimal() or int(port) > 65535:
        sys.exit(f"PORT is {port!r}, but it must be a number up to 65535.")
    try:
        server = Server(routes, host, int(port))
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot listen on {host}:{port} ({error}). Set HOST or PORT to something else.")
    print(f"{name or 'The bot'} is listening on {server.url}", flush=True)
    _marks.watch_output()
    with suppress(KeyboardInterrupt):
        server.run()


def _routes(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    draw: Callable[[Decision], bool] | None,
    blind: Callable[[Decision], bool] | None,
    review: Reviewer | None,
    name: str | None,
    players: Sequence[int],
) -> Routes:
    bot = Bot(bid, play, draw or keep_spades_aces_and_kings, blind or never_blind)
    named = {} if name is None else {"name": name}
    about = encode({"protocol": VERSION, **named, "players": [*players], "concurrency": 1, "notify": False})
    routes: Routes = {"/": ("GET", lambda _: (200, about))}
    if review:
        routes |= {
            f"/review/{question}": ("POST", partial(_review, review, question)) for question in REPLY_FIELD
        }
    return routes | {
        f"/{question}": ("POST", partial(_answer, getattr(bot, question), question))
        for question in REPLY_FIELD
    }


def _answer(decide: Callable[[Decision], object], question: Question, body: bytes) -> tuple[int, bytes]:
    try:
        decision = _decode_decision(body)
    except DECODE_ERRORS as error:
        return 400, error_body(f"The body is not a decision: {error}.")
    _marks.due = question, body
    return 200, encode({REPLY_FIELD[question]: decide(decision)})


def _review(review: Reviewer, question: Question, body: bytes) -> tuple[int, bytes]:
    try:
        request = decoder(ReviewRequest)(body)
    except DECODE_ERRORS as error:
        return 400, error_body(f"The body is not a request for a review: {error}.")
    return 200, encode(ReviewReply(review(question, request)))
