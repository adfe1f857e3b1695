"""`pikk init`"""

import os
import shlex
from pathlib import Path

import click

from referee.errors import BadInput
from referee.hosting.starters import starter_files

# The command that builds each starter, if it needs one, and the starter as a BOT.
_LANGUAGES = {
    "python": (None, "bot.py"),
    "javascript": (None, '"mine=cmd:node bot.js"'),
    "java": (None, '"mine=cmd:java -XX:+UseSerialGC -Xmx300m Bot.java"'),
    "rust": ("cargo build --release", "mine=cmd:target/release/bot"),
}


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option(
    "--language", type=click.Choice([*_LANGUAGES], case_sensitive=False), default="python", show_default=True
)
def init(folder: Path, language: str) -> None:
    """Write a starter bot in DIR. No file is ever overwritten."""
    files = starter_files(language)
    for name in files:
        if os.path.lexists(folder / name):
            raise BadInput(f"{folder / name} already exists, so nothing was written: choose another folder.")
        for parent in (folder / name).parents:
            if os.path.lexists(parent) and not parent.is_dir():
                raise BadInput(f"{parent} is not a folder, so nothing was written: choose another folder.")
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            file.write(path.read_bytes())

    build, bot = _LANGUAGES[language]
    commands = [
        f"cd {shlex.quote(str(folder))}" if folder != Path() else None,
        build,
        f"pikk check {bot}",
        f"pikk duel {bot} heuristic",
        "pikk submit . --server URL --token TOKEN",
    ]
    click.echo(f"Wrote {', '.join(map(str, files))} in {folder}. Next:\n")
    for command in filter(None, commands):
        click.echo(f"  {command}")
