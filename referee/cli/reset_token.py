"""`pikk reset-token`"""

from pathlib import Path

import click

from referee.cli.options import data_option, database_url


@click.command("reset-token")
@data_option
def reset_token(data: Path) -> None:
    """Give the organiser a new token. The old one and all sign-in links stop working at once."""
    from contextlib import closing

    from referee.service.people.access import reset_organiser_token
    from referee.service.site import Site
    from referee.store.folder import check_database

    check_database(data, database_url())
    with closing(Site(data, database_url())) as site:
        click.echo(reset_organiser_token(site))
