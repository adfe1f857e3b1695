"""Options that several commands share."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.execution.local_executor import LocalExecutor

Command = TypeVar("Command", bound=Callable[..., Any])

data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    default="pikk-data",
    envvar="PIKK_DATA",
    show_default=True,
    metavar="DIR",
    help="The site's folder.",
)
log_option = click.option(
    "--log-format",
    type=click.Choice(["json", "text"]),
    envvar="PIKK_LOG_FORMAT",
    help="[default: text on a terminal, else one JSON object on each line]",
)
bot_memory_option = click.option(
    "--bot-memory-mb",
    type=click.IntRange(16, 1_000_000),
    metavar="MB",
    default=512,
    show_default=True,
    envvar="PIKK_BOT_MEMORY_MB",
    help="Memory for each container.",
)
debug_option = click.option(
    "--debug", is_flag=True, help="No deadline, and the bot has the terminal, so that breakpoint() works."
)
startup_option = click.option(
    "--startup-seconds", type=int, help="How long a bot may take to come up.  [default: 30]"
)


def game_options(command: Command) -> Command:
    """How the games are dealt and played, in a league and a duel alike."""
    for option in (
        click.option(
            "--rule", "rules", multiple=True, metavar="KEY=VALUE", help="A house rule, such as target=300."
        ),
        click.option("--deadline-ms", type=int, help="Time for each reply.  [default: 500]"),
        click.option("--seed", help="Fixes the deals.  [default: 256 random bits]"),
    ):
        command = option(command)
    return command


def site_options(command: Command) -> Command:
    """The site that a team's command talks to, and its token there."""
    for option in (
        click.option(
            "--token", required=True, envvar="PIKK_TOKEN", help="Your team's token, or set PIKK_TOKEN."
        ),
        click.option(
            "--server",
            required=True,
            envvar="PIKK_SERVER",
            metavar="URL",
            help="The site, or set PIKK_SERVER.",
        ),
    ):
        command = option(command)
    return command


def machine_options(command: Command) -> Command:
    """The options of a command that hosts bots. They reach it as keywords for `local_executor`."""
    megabytes = click.IntRange(16, 10_000_000)
    budget_help = "Memory for all hosted bots.  [default: at most 80% of the machine's]"
    for option in (
        click.option(
            "--memory-budget-mb",
            type=megabytes,
            metavar="MB",
            envvar="PIKK_MEMORY_BUDGET_MB",
            help=budget_help,
        ),
        bot_memory_option,
        click.option("--workers", type=int, help="Matches to play at once.  [default: one for each core]"),
    ):
        command = option(command)
    return command


def local_executor(
    folder: Path,
    owner: str | None = None,
    *,
    workers: object,
    bot_memory_mb: int,
    memory_budget_mb: int | None,
    upload: Callable[[str], Path] | None = None,
) -> "LocalExecutor":
    """Without an `owner` to label them with, containers belong to the folder."""
    import hashlib

    from referee.execution.local_executor import LocalExecutor
    from referee.hosting.cores import usable_cores
    from referee.hosting.machine import Machine
    from referee.validation import whole_number

    owner = owner or hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]
    slots = usable_cores() if workers is None else whole_number("workers", workers, 1, 512)
    return LocalExecutor(slots, Machine(folder, owner, bot_memory_mb, memory_budget_mb, upload))


def need_cluster() -> None:
    if not all(map(find_spec, ("celery", "redis", "psycopg"))):
        raise BadInput(
            'PostgreSQL and Redis need the extra "cluster": in Pikk\'s folder, pip install ".[cluster]".'
        )


def database_url() -> str | None:
    if url := os.environ.get("PIKK_DATABASE_URL"):
        need_cluster()
    return url or None
