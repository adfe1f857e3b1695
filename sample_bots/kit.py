"""A bot is two functions. Each takes a `Decision` and returns the move:

from sample_bots.kit import serve

serve(bid=lambda decision: 3, play=lambda decision: decision.legal[0])
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec
from flask import Flask, Response, request

from protocol.cards import Card
from protocol.messages import REPLY_FIELD, VERSION, Decision, Info, Question
from sample_bots.bot import Bot, keep_spades_aces_and_kings, never_blind
from sample_bots.server import Server

__all__ = ["Decision", "create_app", "serve"]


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
    bot = Bot(bid, play, draw or keep_spades_aces_and_kings, blind or never_blind)
    info = msgspec.to_builtins(Info(VERSION, name, tuple(players)))
    if name is None:
        del info["name"]
    decode = msgspec.json.Decoder(Decision).decode

    def introduce() -> Response:
        return _reply(info)

    def answer(question: Question) -> Response:
        try:
            decision = decode(request.get_data())
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return _reply({"error": f"The body is not a decision: {error}."}, 400)
        return _reply({REPLY_FIELD[question]: bot.answer(question, decision)})

    app = Flask(__name__, static_folder=None)
    app.get("/")(introduce)
    for question in REPLY_FIELD:
        app.post(f"/{question}", defaults={"question": question}, endpoint=question)(answer)
    return app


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
    app = create_app(bid, play, draw=draw, blind=blind, name=name, players=players)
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


def _plain(value: object) -> object:
    """A NumPy scalar, such as the result of `argmax`, as the Python value that it holds."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"A move is a card, a number, True or False, but the bot returned {value!r}.")


_encode = msgspec.json.Encoder(enc_hook=_plain).encode


def _reply(body: object, status: int = 200) -> Response:
    return Response(_encode(body), status, content_type="application/json")
