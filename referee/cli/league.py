"""`pikk league`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from referee.cli.options import game_options, local_executor, machine_options, startup_option

if TYPE_CHECKING:
    from referee.local.folder import LeagueFolder
    from referee.local.league import LocalLeague

DEFAULT_OUT = "pikk-league"
_SHOWCASE = {"sets": 5, "deadline_ms": 100}
"""A first look should take seconds, and `search` thinks less under a short deadline."""


@click.command()
@click.argument("bots", nargs=-1, metavar="[BOT]...")
@click.option("--players", type=int, help="Players at a table: 2, 3 or 4.  [default: 4]")
@click.option("--sets", type=int, help="Duplicate sets for each pairing.  [default: 10]")
@game_options
@machine_options
@click.option("--out", metavar="DIR", help=f"Folder for the results.  [default: {DEFAULT_OUT}]")
@startup_option
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), help="Read these settings from TOML."
)
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def league(
    bots: tuple[str, ...], rules: tuple[str, ...], config_path: Path | None, as_json: bool, **options: Any
) -> None:
    """Play a round robin and rank the bots.

    A BOT is [name=]source. A source is a sample bot (random, heuristic, search), a URL, a Python file,
    cmd:COMMAND for a server that listens on $PORT, or docker:IMAGE. With no BOT, the sample bots play,
    by default 5 sets with a deadline of 100 ms.

    The same command resumes a league that was cut off.
    """
    from contextlib import closing

    from msgspec import structs

    from referee.cli.config import Config, parse_rules, read_config
    from referee.cli.progress import progress, stop_requests
    from referee.hosting.conditions import check_startup
    from referee.league.formats.round_robin import RoundRobin
    from referee.league.settings import check_seed, check_settings
    from referee.local.contestants import parse_contestants
    from referee.local.folder import LeagueFolder
    from referee.local.league import open_league
    from referee.local.request import Request

    memory = {key: options.pop(key) for key in ("bot_memory_mb", "memory_budget_mb")}
    config = read_config(config_path) if config_path else Config()
    config = structs.replace(config, **{key: value for key, value in options.items() if value is not None})
    if not (bots or config.bots):
        config = structs.replace(
            config, **{key: v for key, v in _SHOWCASE.items() if getattr(config, key) is None}
        )
    settings = check_settings(
        config.rules | parse_rules(rules, options["players"]), config.sets, config.deadline_ms
    )
    beside = config_path.parent if config_path and not bots else None
    contestants = parse_contestants(bots or config.bots, settings.rules, beside)
    seed = None if config.seed is None else check_seed(str(config.seed))
    request = Request(contestants, settings, seed, check_startup(config.startup_seconds))

    out = Path(config.out or DEFAULT_OUT)
    executor = local_executor(out, workers=config.workers, **memory)
    with LeagueFolder(out) as folder, closing(executor):
        played = open_league(folder, request, RoundRobin(), executor)
        if earlier := played.stored_earlier():
            click.echo(earlier, err=True)
        with stop_requests() as stopping, progress(played.games_total, played.tally.games) as show:
            try:
                played.play(executor, lambda: show(played.tally.games, ""), stopping)
            finally:
                _write_standings(played, folder)
    if not played.planner.complete:
        click.echo(f"Stopped after {played.tally.games:,} games. The same command resumes.", err=True)
        raise SystemExit(130)
    for name, reason in played.planner.absent.items():
        click.echo(f"{name}: {reason}", err=True)
    _print_standings(played, folder, as_json)


def _write_standings(played: "LocalLeague", folder: "LeagueFolder") -> None:
    from referee.ratings.standings import standings
    from referee.report.standings import Facts, as_csv, as_html, as_json

    file = played.file
    table = standings(played.tally, [bot.name for bot in file.bots])
    facts = Facts(
        title="Pikk league",
        rules=file.rules,
        deadline_ms=file.deadline_ms,
        games_done=played.tally.games,
        games_total=played.games_total,
        seed_hash=file.seed_hash,
        seed=file.seed if played.file.finished_games else None,
        seed_typed=file.seed_typed,
        unisolated=frozenset(bot.name for bot in file.bots if not bot.isolated),
    )
    folder.write("standings.json", as_json(table, facts))
    folder.write("standings.csv", as_csv(table))
    folder.write("index.html", as_html(table, facts).encode())


def _print_standings(played: "LocalLeague", folder: "LeagueFolder", as_json: bool) -> None:
    if as_json:
        click.echo((folder.path / "standings.json").read_bytes())
        return

    from rich.console import Console

    from referee.ratings.standings import standings
    from referee.report.terminal import print_standings

    print_standings(
        standings(played.tally), Console(), frozenset(b.name for b in played.file.bots if not b.isolated)
    )
    click.echo(f"\nThe standings page is {folder.path / 'index.html'}")
