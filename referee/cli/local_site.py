"""Serves pages to this machine's browser alone, until Ctrl-C."""

from typing import TYPE_CHECKING

import click

from referee.cli.options import Command
from referee.errors import BadInput

if TYPE_CHECKING:
    from socket import socket

    from flask import Flask


def browser_options(command: Command) -> Command:
    port = click.option(
        "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]"
    )
    return port(click.option("--no-browser", is_flag=True, help="Only print the address.")(command))


def listen(port: int) -> "socket":
    import socket

    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        raise BadInput(f"Port {port} is taken or not allowed: choose another --port.") from None


def serve_until_stopped(app: "Flask", listener: "socket", path: str, note: str, no_browser: bool) -> None:
    import logging
    import signal
    import threading
    import webbrowser
    from contextlib import suppress

    from waitress.server import create_server

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(app, sockets=[listener])
    address = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        click.echo(address)
        click.echo(note, err=True)
        if not no_browser:
            # A browser in the terminal does not return, and needs the server meanwhile.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
