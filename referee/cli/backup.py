"""`pikk backup`"""

from pathlib import Path

import click

from referee.cli.options import data_option, database_url


@click.command()
@click.argument("target", type=click.Path(path_type=Path))
@data_option
def backup(target: Path, data: Path) -> None:
    """Copy a site's data to the new folder TARGET, even while the site runs."""
    from referee.store.backup import back_up

    back_up(data, target, database_url())
    click.echo(
        f"The backup is in {target}. To restore it, run pikk serve with --data on a copy of that folder."
    )
