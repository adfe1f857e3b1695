"""A bot is two functions. Each takes a `Decision` and returns the move:

from sample_bots.kit import serve

serve(bid=lambda decision: 3, play=lambda decision: decision.legal[0])
"""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import msgspec
from flask import Flask, Response, request

from protocol.cards import Card
from protocol.messages import REPLY_FIELD, VERSION, Decision, Info, Question
from sample_bots.bot import Bot, keep_spades_aces_and_kings, never_blind
from sample_bots.server import Server

__all__ = ["Decision", "create_app", "serve"]

_JSON = "application/json"


def create_app(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    *,
    draw: Callable[[Decision], bool] | None = None,
    blind: Callable[[Decision], bool] | None = None,
    name: str | None = None,
    players: Sequence[int] = (2, 3, 4),
) -> Flask:
    """The bot as a Flask app. An exception in a function is a 500, with its traceback on stderr."""
    return _flask_app(_bot(bid, play, draw, blind), Info(VERSION, name, tuple(players)))


def serve(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    *,
    draw: Callable[[Decision], bool] | None = None,
    blind: Callable[[Decision], bool] | None = None,
    name: str | None = None,
    players: Sequence[int] = (2, 3, 4),
) -> None:
    """Serve on `HOST` (127.0.0.1) and `PORT` (8080) until stopped. The functions are called one at a time."""
    bot = _bot(bid, play, draw, blind)
    app = _decisions_first(bot, _flask_app(bot, Info(VERSION, name, tuple(players))))
    host, port = os.environ.get("HOST") or "127.0.0.1", os.environ.get("PORT") or "8080"
    if not port.isdecimal() or int(port) > 65535:
        sys.exit(f"PORT is {port!r}, but it must be a number up to 65535.")
    try:
        server = Server(app, host, int(port))
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot listen on {host}:{port} ({error}). Set HOST or PORT to something else.")
    print(f"{name or 'The bot'} is listening on {server.url}", flush=True)
    with suppress(KeyboardInterrupt):
        server.run()


def _bot(
    bid: Callable[[Decision], int],
    play: Callable[[Decision], Card],
    draw: Callable[[Decision], bool] | None,
    blind: Callable[[Decision], bool] | None,
) -> Bot:
    return Bot(bid, play, draw or keep_spades_aces_and_kings, blind or never_blind)


def _flask_app(bot: Bot, info: Info) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.get("/")
    def introduce() -> dict[str, object]:
        return {field: value for field, value in msgspec.structs.asdict(info).items() if value is not None}

    @app.post("/<any(bid, play, draw, blind):question>")
    def decide(question: Question) -> Response:
        return Response(*_answer(bot, question, request.get_data()), content_type=_JSON)

    return app


def _decisions_first(bot: Bot, app: Flask) -> WSGIApplication:
    """Answer decisions ahead of Flask, whose request context costs as much as all the rest of a call."""
    questions = {f"/{question}": question for question in REPLY_FIELD}

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        question = questions.get(environ["PATH_INFO"])
        if question is None or environ["REQUEST_METHOD"] != "POST":
            return app(environ, start_response)
        # Waitress has buffered the whole body, so this read ends where the body does.
        reply, status = _answer(bot, question, environ["wsgi.input"].read())
        start_response(status, [("Content-Type", _JSON), ("Content-Length", str(len(reply)))])
        return [reply]

    return respond


def _answer(bot: Bot, question: Question, body: bytes) -> tuple[bytes, str]:
    try:
        decision = _decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return _encode({"error": f"The body is not a decision: {error}."}), "400 Bad Request"
    return _encode({REPLY_FIELD[question]: bot.answer(question, decision)}), "200 OK"


def _plain(value: object) -> object:
    """A NumPy scalar, such as the result of `argmax`, as the Python value that it holds."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"A move is a card, a number, True or False, but the bot returned {value!r}.")


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
_decode = msgspec.json.Decoder(Decision).decode
