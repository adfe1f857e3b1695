"""`pikk worker`"""

from pathlib import Path
from typing import Any

import click

from referee.cli.options import local_executor, log_option, machine_options, need_cluster
from referee.errors import BadInput


@click.command()
@click.option(
    "--cache",
    type=click.Path(path_type=Path),
    default="pikk-worker",
    envvar="PIKK_CACHE",
    show_default=True,
    metavar="DIR",
    help="Folder for the bots that it fetches.",
)
@click.option(
    "--server",
    envvar="PIKK_SERVER",
    metavar="URL",
    help="The site, as this machine reaches it.  [default: as the site says]",
)
@machine_options
@log_option
def worker(cache: Path, server: str | None, log_format: str | None, **machine: Any) -> None:
    """Play matches for the site that has the same PIKK_BROKER_URL."""
    import itertools
    import os
    import secrets
    import socket
    from contextlib import closing, suppress

    import filelock

    from referee.cli.logs import start_logging

    if not (url := os.environ.get("PIKK_BROKER_URL")):
        raise BadInput(
            "Set PIKK_BROKER_URL to the site's Redis server. Without it, pikk serve plays its own matches."
        )
    need_cluster()
    from referee.execution.cluster.fetching import Fetcher
    from referee.execution.cluster.worker_node import WorkerNode

    start_logging(log_format)
    # Several workers may start from one place, and each must have its own folder and label.
    for number in itertools.count(1):
        folder = cache / f"{socket.gethostname()}-{number}"
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(filelock.Timeout):
            held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
            break
    # Not made from the path, which workers in different containers on one engine may share.
    if not (label := folder / "label").exists():
        label.write_text(secrets.token_hex(8))
    fetcher = Fetcher(folder / "uploads", server)
    with held, closing(local_executor(folder, label.read_text(), upload=fetcher, **machine)) as executor:
        WorkerNode(url, folder.name, executor, fetcher).run()
