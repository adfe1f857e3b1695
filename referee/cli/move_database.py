"""`pikk move-database`"""

from pathlib import Path

import click

from referee.cli.options import data_option, database_url
from referee.errors import BadInput


@click.command("move-database")
@data_option
def move_database(data: Path) -> None:
    """Move a stopped site from SQLite to the empty PostgreSQL database in PIKK_DATABASE_URL."""
    from referee.store.moving import move_to_postgresql

    if not (url := database_url()):
        raise BadInput("Set PIKK_DATABASE_URL to the PostgreSQL database to move to.")
    rows, kept = move_to_postgresql(data, url)
    click.echo(
        f"Moved {rows:,} rows. Serve the same folder with PIKK_DATABASE_URL set. The old file is now {kept}."
    )
