"""`pikk rate`"""

from collections.abc import Iterator
from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def rate(file: Path, as_json: bool) -> None:
    """Print the standings for a file of game records."""
    from referee.cli.files import read_records
    from referee.errors import BadInput
    from referee.game.records import Summary
    from referee.ratings.standings import standings
    from referee.ratings.tally import tally_of
    from referee.report import standings as report

    def games() -> Iterator[Summary]:
        seen = set()
        for game in read_records(file, Summary):
            if game.id is not None:
                if (key := (game.id, game.set, game.seats)) in seen:
                    raise BadInput(f"{file} holds the game {game.id} twice, and it must count only once.")
                seen.add(key)
            yield game

    table = standings(tally_of(games()))
    if as_json:
        click.echo(report.as_json(table))
        return

    from rich.console import Console

    from referee.report.terminal import print_standings

    print_standings(table, Console())
