"""`pikk league`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from referee.cli.options import game_options, local_executor, machine_options, startup_option
from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.cli.config import Config
    from referee.local.league import LocalLeague
    from referee.local.request import Request
    from referee.ratings.standings import Standings
    from referee.report.standings import Facts

DEFAULT_OUT = "pikk-league"
_SHOWCASE = {"sets": 5, "deadline_ms": 100}
"""A first look should take seconds, and `search` thinks less under a short deadline."""
_SHOWCASE_FORMAT = {"format": "adaptive", "games": 60, "top": 1}
"""A round robin that is as quick would often end without a clear winner."""


@click.command()
@click.argument("bots", nargs=-1, metavar="[BOT]...")
@click.option("--players", type=int, help="Players at a table: 2, 3 or 4.  [default: 4]")
@click.option(
    "--format", metavar="NAME", help="round-robin, adaptive, gauntlet or knockout.  [default: round-robin]"
)
@click.option("--sets", type=int, help="Duplicate sets for each pairing.  [default: 10]")
@click.option("--games", type=int, help="Adaptive: the most games that the league may have.")
@click.option("--top", type=int, metavar="K", help="Adaptive: settle only the first K places.")
@click.option(
    "--forecast", is_flag=True, help="Adaptive: say what the games are likely to settle, and play none."
)
@click.option("--seeding", metavar="DIR", help="Knockout: seed it from this league's standings.")
@click.option("--anchor", metavar="NAME=ELO", help="Fix this bot's rating.  [default: the mean is 1500]")
@game_options
@machine_options
@click.option("--out", metavar="DIR", help=f"Folder for the results.  [default: {DEFAULT_OUT}]")
@startup_option
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), help="Read these settings from TOML."
)
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def league(
    bots: tuple[str, ...],
    rules: tuple[str, ...],
    config_path: Path | None,
    forecast: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Play a league and rank the bots.

    A BOT is [name=]source. A source is a sample bot (random, heuristic, search), a URL, a Python file
    or its folder, a program or cmd:COMMAND that listens on $PORT, or docker:IMAGE. With no BOT, the sample bots play,
    by default with a deadline of 100 ms, until one is clearly ahead.

    The same command resumes a league that was cut off. With more bots, sets or games, it plays only what is missing.
    """
    from contextlib import closing

    from msgspec import structs

    from referee.cli.config import Config, parse_rules, read_config
    from referee.cli.faults import fault_text, show_faults
    from referee.cli.progress import progress, stop_requests
    from referee.league.settings import anchor_among
    from referee.local.folder import LeagueFolder
    from referee.local.league import open_league
    from referee.report.league_folder import write_standings

    memory = {key: options.pop(key) for key in ("bot_memory_mb", "memory_budget_mb")}
    config = read_config(config_path) if config_path else Config()
    config = structs.replace(config, **{key: value for key, value in options.items() if value is not None})
    config.rules |= parse_rules(rules, options["players"])
    config.bots = list(bots) or config.bots
    request = _request(config, config_path.parent if config_path and not bots else None)
    if forecast and not request.settings.schedule.games:
        raise BadInput("--forecast is for an adaptive league: add --format adaptive and --games.")

    out = Path(config.out or DEFAULT_OUT)
    executor = local_executor(out, workers=config.workers, **memory)
    with LeagueFolder(out) as folder, closing(executor):
        played = open_league(folder, request, None if forecast else executor)
        if earlier := played.stored_earlier():
            click.echo(earlier, err=True)
        if request.settings.schedule.games and (forecast or not played.planner.complete):
            click.echo(_forecast(played), err=not forecast)
        if forecast:
            return
        with stop_requests() as stopping, progress(played.games_total, played.tally.games) as show:
            try:
                played.play(executor, lambda: show(played.tally.games, ""), stopping)
            finally:
                table, facts = write_standings(
                    played, anchor_among(request.settings.anchor, played.file.names)
                )
    if not played.planner.complete:
        show_faults(fault_text(played), as_json)
        click.echo(f"Stopped after {played.tally.games:,} games. The same command resumes.", err=True)
        raise SystemExit(130)
    for name, reason in played.planner.absent.items():
        click.echo(f"{name}: {reason}", err=True)
    if as_json:
        click.echo((out / "standings.json").read_bytes())
    else:
        _print(table, facts, out)
    show_faults(fault_text(played), as_json)


def _request(config: "Config", folder: Path | None) -> "Request":
    from msgspec import structs

    from referee.hosting.conditions import check_startup
    from referee.league.settings import check_schedule, check_seed, check_settings
    from referee.local.contestants import parse_contestants
    from referee.local.request import Request
    from referee.local.seeding import seeded

    if not config.bots:
        if (config.format, config.sets, config.games, config.top) == (None,) * 4:
            config = structs.replace(config, **_SHOWCASE_FORMAT)
        config = structs.replace(
            config, **{key: v for key, v in _SHOWCASE.items() if getattr(config, key) is None}
        )
    schedule = check_schedule(config.format, config.games, config.top)
    settings = check_settings(config.rules, config.sets, config.deadline_ms, schedule, config.anchor)
    contestants = parse_contestants(config.bots, settings.rules, folder)
    if config.seeding:
        if schedule.format != "knockout":
            raise BadInput("--seeding is for a knockout: add --format knockout.")
        contestants = seeded(contestants, Path(config.seeding))
    seed = None if config.seed is None else check_seed(str(config.seed))
    return Request(contestants, settings, seed, check_startup(config.startup_seconds))


def _forecast(played: "LocalLeague") -> str:
    from referee.league.forecast import forecast

    file = played.file
    if played.planner.complete:
        return "Nothing is left to play: the places are settled, or the games are spent."
    left = played.games_total - played.tally.games
    return forecast(played.tally, file.names, file.rules.sides, left, file.schedule.top).sentence


def _print(table: "Standings", facts: "Facts", out: Path) -> None:
    from rich.console import Console

    from referee.report.terminal import print_standings

    print_standings(table, Console(), facts.unisolated, facts.bracket)
    if facts.format == "round-robin" and table.rivals_of_first:
        click.echo(
            "To settle the top places, repeat the command with "
            f"--format adaptive --top {min(3, len(table.standings) - 1)} --games {2 * facts.games_done}"
        )
    click.echo(f"\nThe standings page is {out / 'index.html'}")
