"""`pikk replay`"""

from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("game", required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def replay(file: Path, game: str | None, port: int, no_browser: bool) -> None:
    """Watch the games of a records file in the browser.

    GAME is a game's id, or its number in the file from 1. Without it, the list of games opens.
    """
    import logging
    import signal
    import socket
    import threading
    import webbrowser
    from contextlib import suppress

    from waitress.server import create_server

    from referee.errors import BadInput
    from referee.report.record_file import RecordFile
    from referee.web.viewer import viewer_app

    records = RecordFile(file)
    path = "/"
    if game is not None:
        number = records.find(game)
        records.checked(number)
        path = f"/games/{number}"
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        raise BadInput(f"Port {port} is taken or not allowed: choose another --port.") from None

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(viewer_app(records), sockets=[listener])
    address = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with listener, suppress(KeyboardInterrupt):
        click.echo(address)
        click.echo(f"Showing the games of {file} until Ctrl-C.", err=True)
        if not no_browser:
            # A browser in the terminal does not return, and needs the server meanwhile.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
