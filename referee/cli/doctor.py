"""`pikk doctor`"""

import shutil
import textwrap
from typing import Any

import click

from referee.cli.options import machine_options

_COLOURS = {"ok": "green", "warning": "yellow", "missing": "red"}
_INDENT = " " * 21


@click.command()
@machine_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def doctor(as_json: bool, **machine: Any) -> None:
    """Say what this machine can run, and the remedy for what it cannot.

    A machine without Docker is no error, because bots that are files, commands or URLs still play.
    """
    import msgspec

    from referee.hosting.readiness import examine
    from referee.validation import whole_number

    if machine["workers"] is not None:
        whole_number("workers", machine["workers"], 1, 512)
    found = examine(**machine)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(found)))
        return
    for check in found.checks:
        status = click.style(f"{check.status:<9}", fg=_COLOURS[check.status])
        click.echo(f"{status}{check.name:<12}{_wrapped(check.detail).lstrip()}")
        if check.remedy:
            click.echo(_wrapped(check.remedy))
    tables = found.tables
    click.echo(f"\nTables that can play at once, on {found.cores} core{'s' * (found.cores > 1)}:")
    click.echo(f"  {tables.processes} for sample bots, files and commands")
    if found.containers:
        click.echo(f"  {tables.containers_four_players} for containers and uploads, with four players")
        click.echo(f"  {tables.containers_two_players} for containers and uploads, with two players")
    else:
        click.echo("  0 for containers and uploads. Leagues of all other bots still run.")


def _wrapped(text: str) -> str:
    """Paths and options stay whole, so that they can be copied."""
    width = max(60, shutil.get_terminal_size((1000, 0)).columns - 1)
    return textwrap.fill(
        text,
        width,
        initial_indent=_INDENT,
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
