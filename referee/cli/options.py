"""Options that several commands share."""

from pathlib import Path

import click

data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    default="pikk-data",
    envvar="PIKK_DATA",
    show_default=True,
    metavar="DIR",
    help="The site's folder.",
)
workers_option = click.option(
    "--workers", type=int, help="Matches to play at once.  [default: one for each core]"
)
