"""`pikk replay`"""

from pathlib import Path

import click

from referee.cli.local_site import browser_options, listen, serve_until_stopped
from referee.errors import BadInput


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("game", required=False)
@browser_options
@click.option("--out", type=click.Path(path_type=Path), help="Write GAME to this file, as one page to share.")
def replay(file: Path, game: str | None, port: int, no_browser: bool, out: Path | None) -> None:
    """Watch the games of a records file in the browser.

    GAME is a game's id, or its number in the file from 1. Without it, the list of games opens.
    After pikk review, the mistakes are marked.
    """
    from referee.local.review.store import stored_reviews
    from referee.report.pages import replay_file
    from referee.report.record_file import RecordFile
    from referee.web.viewer import viewer_app

    records = RecordFile(file)
    if out and game is None:
        raise BadInput(f"--out writes one game: name it, as in pikk replay {file} 1 --out {out}.")
    if out and out.exists() and out.samefile(file):
        raise BadInput(f"The page would overwrite {file}, which it is made from: choose another --out.")
    path = "/"
    if game is not None:
        number = records.find(game)
        record, path = records.checked(number), f"/games/{number}"
        if out:
            out.write_text(replay_file(record, reviews=stored_reviews(file, record)), "utf-8")
            return
    with listen(port) as listener:
        note = f"Showing the games of {file} until Ctrl-C."
        serve_until_stopped(viewer_app(records), listener, path, note, no_browser)
