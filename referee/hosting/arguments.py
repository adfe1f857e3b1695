"""A bot as it is written on the command line: `[name=]source`."""

import re
from pathlib import Path

from referee.errors import BadInput
from referee.hosting.sources import SAMPLES, Source, sample_source, url_source


def split_name(bot: str) -> tuple[str | None, str]:
    """Split `[name=]source`. An `=` inside a URL or a command belongs to the source."""
    name, equals, source = bot.partition("=")
    if not equals or re.match(r"(cmd|docker):|\S*://", name):
        return None, bot
    return name, source


def parse_source(text: str) -> Source:
    text = text.strip()
    if text.lower() in SAMPLES:
        return sample_source(text)
    if text.startswith("cmd:"):
        if not text[4:].strip():
            raise BadInput("Give a command after cmd:, such as cmd:./my-bot.")
        return Source("cmd", text[4:].strip())
    if text.startswith("docker:"):
        from referee.hosting.containers.images import local_image  # Docker's library is slow to import

        return Source("docker", text[7:], image=local_image(text[7:]))
    if "://" in text:
        return url_source(text)
    if text.lower().endswith(".py"):
        path = Path(text).expanduser()
        if not path.is_file():
            raise BadInput(f"The bot file {text} does not exist.")
        return Source("python", str(path.resolve()))
    raise BadInput(
        f"Unknown bot {text!r}: give a sample bot ({', '.join(SAMPLES)}), a URL that starts with http://, "
        "a Python file, cmd:COMMAND or docker:IMAGE."
    )
