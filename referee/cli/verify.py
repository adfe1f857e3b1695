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

    The deals are checked too if league.json lies beside FILE, or --seed is given. With league.json,
    a finished league's games.jsonl must also hold every set.
    """
    from functools import partial
    from itertools import islice

    from referee.cli.files import on_all_cores
    from referee.errors import BadInput
    from referee.game.deals import hash_of
    from referee.game.records import Record
    from referee.game.verify import check_record, cross_check
    from referee.local.completeness import Completeness
    from referee.local.folder import LeagueFolder

    folder = LeagueFolder(file.parent)
    rules = whole = None
    if not seeds and (league := folder.league_file()):
        seeds, rules = tuple(seed for _, seed in league.seeds), league.rules
        # Another file in the league's folder may well hold only some of its games.
        whole = Completeness(folder, league) if file.name == folder.games.name else None

    games = wrong = 0
    check = partial(check_record, {hash_of(seed): seed for seed in seeds}, rules)
    for game in cross_check(on_all_cores(file, Record, check)):
        games += 1
        wrong += bool(game.problem)
        if game.problem and wrong <= _MOST_SHOWN:
            click.echo(f"Game {game.id!r} is wrong: {game.problem}.")
        if whole and game.origin:
            whole.add(game.origin)
    if wrong:
        raise BadInput(f"{wrong:,} of the {games:,} games in {file} {'is' if wrong == 1 else 'are'} wrong.")
    if whole and games < whole.games_played:
        for sentence in islice(whole.missing(), _MOST_SHOWN):
            click.echo(sentence)
        raise BadInput(
            f"{file} holds {games:,} games, but its league played {whole.games_played:,}: some are missing."
        )
    deals = "and were dealt from the seed" if seeds else "but without the seed their deals were not checked"
    click.echo(f"All {games:,} games follow the rules, {deals}.")
    if whole and not whole.games_played:
        click.echo("The league has not finished, so it cannot be known whether a set is missing.")
