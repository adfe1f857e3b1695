"""`pikk rate`"""

from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def rate(file: Path, as_json: bool) -> None:
    """Print the standings for a file of game records."""
    from referee.cli.files import read_records
    from referee.local.results import RatedGame, Results
    from referee.ratings.standings import standings
    from referee.report import standings as report

    table = standings(Results([(str(file), read_records(file, RatedGame))]).tally)
    if as_json:
        click.echo(report.as_json(table))
        return

    from rich.console import Console

    from referee.report.terminal import print_standings

    print_standings(table, Console())
