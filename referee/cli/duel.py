"""`pikk duel`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from referee.cli.options import debug_option, game_options, local_executor, machine_options, startup_option

if TYPE_CHECKING:
    from referee.league.formats.duel import Duel

DEFAULT_MARGIN = 30
DEFAULT_MAX_GAMES = 4000


@click.command()
@click.argument("bots", nargs=2, metavar="BOT BOT")
@click.option("--players", type=int, help="Players at a table: 2 or 4.  [default: 4]")
@click.option(
    "--margin",
    type=float,
    default=DEFAULT_MARGIN,
    show_default=True,
    metavar="ELO",
    help="The smallest lead worth finding. Half the margin takes four times the games.",
)
@click.option("--max-games", default=DEFAULT_MAX_GAMES, show_default=True, help="Give up after this many.")
@game_options
@machine_options
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Keep the records and logs here.")
@startup_option
@debug_option
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def duel(
    bots: tuple[str, str],
    players: int | None,
    margin: float,
    max_games: int,
    seed: str | None,
    deadline_ms: int | None,
    rules: tuple[str, ...],
    out: Path | None,
    startup_seconds: int | None,
    debug: bool,
    as_json: bool,
    **machine: Any,
) -> None:
    """Play two bots until it is clear which is stronger.

    A BOT is [name=]source, as for a league. Equal bots end with no verdict at least 19 times in 20.
    With --out, the same command resumes a duel that was cut off.
    """
    from contextlib import ExitStack, closing, nullcontext
    from tempfile import TemporaryDirectory

    import msgspec
    from msgspec.structs import replace

    from referee.cli.config import parse_rules
    from referee.cli.faults import fault_text, show_faults
    from referee.cli.progress import progress, stop_requests
    from referee.cli.terminal import lent_terminal
    from referee.errors import BadInput
    from referee.hosting.conditions import check_startup
    from referee.league.formats.duel import Duel
    from referee.league.settings import MAX_SETS, check_seed, check_settings
    from referee.local.contestants import parse_rivals
    from referee.local.duel import in_order
    from referee.local.folder import LeagueFolder
    from referee.local.league import open_league
    from referee.local.request import Request
    from referee.report.duel import duel_text
    from referee.validation import whole_number

    sets = whole_number("--max-games", max_games, 2, 2 * MAX_SETS) // 2
    settings = check_settings(parse_rules(rules, players), sets, deadline_ms)
    if settings.rules.sides != 2:
        raise BadInput("A duel needs a game of two sides: use --players 2 or 4, or pikk league for three.")
    if not 1 <= margin <= 400:
        raise BadInput(f"--margin must be from 1 to 400 Elo, not {margin:g}.")
    seed = None if seed is None else check_seed(seed)
    rivals = [replace(rival, source=replace(rival.source, debug=debug)) for rival in parse_rivals(*bots)]
    request = Request(rivals, settings, seed, check_startup(startup_seconds), "duel")

    with ExitStack() as stack:
        if debug:
            machine["workers"] = 1  # one move at a time has the terminal
            stack.enter_context(lent_terminal())
        path = out or Path(stack.enter_context(TemporaryDirectory(prefix="pikk-duel-")))
        executor, format_ = local_executor(path, **machine), Duel(margin)
        folder = stack.enter_context(LeagueFolder(path))
        with closing(executor):
            played = open_league(folder, request, executor, format_)
            if earlier := played.stored_earlier():
                click.echo(earlier, err=True)
            stopping = stack.enter_context(stop_requests())
            with nullcontext(lambda *_: None) if debug else progress(2 * sets, 2 * format_.sets) as show:
                played.play(
                    executor,
                    lambda: show(2 * format_.sets, _score(format_)),
                    stopping,
                    in_order(format_, played.store),
                )
        result = format_.result(played.file.seed)
        report = msgspec.json.format(msgspec.json.encode(result))
        folder.write("duel.json", report + b"\n")
        faults = fault_text(played, logs_are_kept=bool(out))
    click.echo(report if as_json else duel_text(result))
    show_faults(faults, as_json)
    if result.stopped == "interrupted":
        raise SystemExit(130)


def _score(duel: "Duel") -> str:
    losses, draws, wins = duel.losses_draws_wins
    return f"at most. {duel.names[0]}: {wins} won, {draws} drawn, {losses} lost"
