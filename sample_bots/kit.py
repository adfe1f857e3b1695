"""A bot is two functions. Each takes a `Decision` and returns the move:

from sample_bots.kit import serve

serve(bid=lambda decision: 3, play=lambda decision: decision.legal[0])
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from protocol.cards import Card
from protocol.messages import REPLY_FIELD, VERSION, Decision, Info, Question
from protocol.review import ReviewReply, ReviewRequest
from sample_bots.bot import Bot, Reviewer, keep_spades_aces_and_kings, never_blind
from sample_bots.http_connection import Routes, error_body
from sample_bots.server import Server

if TYPE_CHECKING:
    from flask import Flask

__all__ = ["Decision", "create_app", "serve"]


def create_app(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    *,
    draw: Callable[[Decision], bool] | None = None,
    blind: Callable[[Decision], bool] | None = None,
    review: Reviewer | None = None,
    name: str | None = None,
    players: Sequence[int] = (2, 3, 4),
) -> "Flask":
    """The bot as a Flask app. An exception in a function is a 500, with its traceback on stderr."""
    from flask import Flask, Response, request  # `serve` must work without Flask

    routes = _routes(bid, play, draw, blind, review, Info(VERSION, name, tuple(players)))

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
    routes = _routes(bid, play, draw, blind, review, Info(VERSION, name, tuple(players)))
    host, port = os.environ.get("HOST") or "127.0.0.1", os.environ.get("PORT") or "8080"
    if not port.isdecimal() or int(port) > 65535:
        sys.exit(f"PORT is {port!r}, but it must be a number up to 65535.")
    try:
        server = Server(routes, host, int(port))
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot listen on {host}:{port} ({error}). Set HOST or PORT to something else.")
    print(f"{name or 'The bot'} is listening on {server.url}", flush=True)
    with suppress(KeyboardInterrupt):
        server.run()


def _routes(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    draw: Callable[[Decision], bool] | None,
    blind: Callable[[Decision], bool] | None,
    review: Reviewer | None,
    info: Info,
) -> Routes:
    bot = Bot(bid, play, draw or keep_spades_aces_and_kings, blind or never_blind)
    about = _encode(
        {field: value for field, value in msgspec.structs.asdict(info).items() if value is not None}
    )
    routes: Routes = {"/": ("GET", lambda _: (200, about))}
    if review:
        routes |= {
            f"/review/{question}": ("POST", partial(_review, review, question)) for question in REPLY_FIELD
        }
    return routes | {f"/{question}": ("POST", partial(_answer, bot, question)) for question in REPLY_FIELD}


def _answer(bot: Bot, question: Question, body: bytes) -> tuple[int, bytes]:
    try:
        decision = _decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return 400, error_body(f"The body is not a decision: {error}.")
    return 200, _encode({REPLY_FIELD[question]: bot.answer(question, decision)})


def _review(review: Reviewer, question: Question, body: bytes) -> tuple[int, bytes]:
    try:
        request = msgspec.json.decode(body, type=ReviewRequest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return 400, error_body(f"The body is not a request for a review: {error}.")
    return 200, _encode(ReviewReply(review(question, request)))


def _plain(value: object) -> object:
    """A NumPy scalar, such as the result of `argmax`, as the Python value that it holds."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"A move is a card, a number, True or False, but the bot returned {value!r}.")


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
_decode = msgspec.json.Decoder(Decision).decode
