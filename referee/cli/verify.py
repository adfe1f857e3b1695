"""`pikk verify`"""

from pathlib import Path

import click

_MOST_SHOWN = 100


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--seed", "seeds", multiple=True, help="Deal the games again from this seed. Repeat it for several."
)
def verify(file: Path, seeds: tuple[str, ...]) -> None:
    """Replay game records by the rules.

    The deals are checked too if league.json lies beside FILE, or --seed is given.
    """
    from referee.cli.files import read_records
    from referee.errors import BadInput
    from referee.game.records import Record
    from referee.game.verify import verdicts
    from referee.local.folder import read_league_file

    rules = None
    if not seeds and (beside := file.parent / "league.json").exists():
        league = read_league_file(beside)
        seeds, rules = (league.seed,), league.rules

    games = wrong = 0
    for record, problem in verdicts(read_records(file, Record), seeds, rules):
        games += 1
        wrong += bool(problem)
        if problem and wrong <= _MOST_SHOWN:
            click.echo(f"Game {record.id!r} is wrong: {problem}.")
    if wrong:
        raise BadInput(f"{wrong:,} of the {games:,} games in {file} {'is' if wrong == 1 else 'are'} wrong.")
    deals = "and were dealt from the seed" if seeds else "but without the seed their deals were not checked"
    click.echo(f"All {games:,} games follow the rules, {deals}.")
