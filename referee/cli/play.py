"""`pikk play`"""

from pathlib import Path

import click

from referee.cli.local_site import browser_options, listen, serve_until_stopped
from referee.cli.options import bot_memory_option, game_options, startup_option


@click.command()
@click.argument("bots", nargs=-1, metavar="[BOT]...")
@click.option("--players", type=int, help="Players at the table, with you: 2, 3 or 4.  [default: 4]")
@game_options
@click.option("--name", default="you", show_default=True, help="Your name in the record.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="pikk-play",
    show_default=True,
    metavar="DIR",
    help="Keep the records and logs here.",
)
@click.option(
    "--reviewer", default="search", show_default=True, metavar="BOT", help="Gives hints and reviews."
)
@browser_options
@startup_option
@bot_memory_option
def play(
    bots: tuple[str, ...],
    players: int | None,
    seed: str | None,
    deadline_ms: int | None,
    rules: tuple[str, ...],
    name: str,
    out: Path,
    reviewer: str,
    port: int,
    no_browser: bool,
    startup_seconds: int | None,
    bot_memory_mb: int,
) -> None:
    """Play against bots yourself, in the browser.

    A BOT is [name=]source, as for a league. The bots sit clockwise from your left, and are repeated until the
    table is full. So at a table of four, the second is your partner. With no BOT, heuristic plays.
    """
    import shlex
    from contextlib import closing
    from secrets import token_hex

    from referee.cli.config import parse_rules
    from referee.hosting.conditions import Conditions, check_startup
    from referee.hosting.machine import Machine
    from referee.league.settings import check_seed, check_settings
    from referee.local.contestants import parse_contestant
    from referee.local.play.bot_seats import parse_seats, seat_bots
    from referee.local.play.saved_games import SavedGames
    from referee.local.play.table import PersonTable
    from referee.local.review.reviewer import Reviewer
    from referee.validation import check_name
    from referee.web.play import play_app

    settings = check_settings(parse_rules(rules, players), deadline_ms=deadline_ms)
    conditions = Conditions(settings.rules, settings.deadline_ms, check_startup(startup_seconds))
    seed, name = token_hex(32) if seed is None else check_seed(seed), check_name(name)
    contestants, judge = parse_seats(bots, settings.rules), parse_contestant(reviewer)
    saved = SavedGames(out)
    with (
        listen(port) as listener,
        closing(Machine(out, token_hex(8), bot_memory_mb)) as machine,
        seat_bots(contestants, conditions, machine) as seats,
        closing(Reviewer(judge, machine, conditions.startup_seconds)) as asked,
    ):
        table = PersonTable(name, seats, conditions, seed, saved)
        note = f"Your table is open until Ctrl-C. Each finished game is added to {saved.path}."
        serve_until_stopped(play_app(table, asked), listener, "/play", note, no_browser)
    if saved.added:
        file, side = shlex.quote(str(saved.path)), shlex.quote(table.side_names[0])
        click.echo(f"\nThe seed was {seed}\nTo watch your games: pikk replay {file}", err=True)
        click.echo(f"To review them: pikk review {file} --bot {side} --seat 0", err=True)
    else:
        click.echo("\nNo game was finished, so none was saved.", err=True)
