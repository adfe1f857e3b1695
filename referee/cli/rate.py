"""`pikk rate`"""

from pathlib import Path

import click


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@click.option("--anchor", metavar="NAME=ELO", help="Fix this bot's rating.  [default: the mean is 1500]")
@click.option(
    "--html",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="PAGE",
    help="Write the standings page here.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def rate(files: tuple[Path, ...], anchor: str | None, html: Path | None, as_json: bool) -> None:
    """Print the standings for files of game records, or for the folders of leagues."""
    from referee.cli.files import read_records
    from referee.errors import BadInput
    from referee.league.settings import anchor_among, check_anchor
    from referee.local.results import RatedGame, Results
    from referee.ratings.standings import standings
    from referee.report import standings as report

    fixed = check_anchor(anchor)
    paths = [path / "games.jsonl" if path.is_dir() else path for path in files]
    if len(distinct := {path.resolve() for path in paths}) < len(paths):
        raise BadInput("One of these files is named twice, and its games must count only once.")
    if html and html.resolve() in distinct:
        raise BadInput(f"The page would replace the records in {html}: give --html another name.")
    tally = Results((str(path), read_records(path, RatedGame)) for path in paths).tally
    table = standings(tally, anchor=anchor_among(fixed, tally.names))
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(report.as_html(table, None), "utf-8")
    if as_json:
        click.echo(report.as_json(table))
        return

    from rich.console import Console

    from referee.report.terminal import print_standings

    print_standings(table, Console())
