"""A bot as it is written on the command line: `[name=]source`."""

import os
import re
from pathlib import Path

from referee.errors import BadInput
from referee.hosting.sources import SAMPLES, Source, sample_source, url_source


def split_name(bot: str, folder: Path | None = None) -> tuple[str | None, str]:
    """Split `[name=]source`. An `=` inside a URL, a command or a path that exists belongs to the source."""
    name, equals, source = bot.partition("=")
    if not equals or re.match(r"(cmd|docker):|\S*://", name) or _exists(bot, folder):
        return None, bot
    # With no such file either way, the error should name the path as it was typed.
    mistyped = (
        "/" in name and source.lower().endswith(".py") and ":" not in source and not _exists(source, folder)
    )
    return (None, bot) if mistyped else (name, source)


def parse_source(text: str, folder: Path | None = None) -> Source:
    """Paths and commands start from `folder`, by default the current one."""
    text = text.strip()
    if text.lower() in SAMPLES:
        return sample_source(text)
    if text.startswith("cmd:"):
        if not text[4:].strip():
            raise BadInput("Give a command after cmd:, such as cmd:./my-bot.")
        return Source("cmd", text[4:].strip(), folder=str(_path(".", folder).resolve()))
    if text.startswith("docker:"):
        from referee.hosting.containers.images import local_image  # Docker's library is slow to import

        return Source("docker", text[7:], image=local_image(text[7:]))
    if "://" in text:
        return url_source(text)
    if text.lower().endswith(".py"):
        if not _exists(text, folder) or not _path(text, folder).is_file():
            raise BadInput(f"The bot file {_path(text, folder)} does not exist.")
        return Source("python", str(_path(text, folder).resolve()))
    raise BadInput(
        f"Unknown bot {text!r}: give a sample bot ({', '.join(SAMPLES)}), a URL that starts with http://, "
        "a Python file, cmd:COMMAND or docker:IMAGE."
    )


def default_name(source: Source) -> str:
    if source.kind == "python":
        path = Path(source.value)
        return path.parent.name if path.stem == "bot" and path.parent.name else path.stem
    if source.kind == "cmd":
        words = [
            Path(word.strip("\"'")) for word in source.value.split() if "=" not in word and word[0] != "-"
        ]
        files = [word for word in words[1:] if word.suffix]
        return (files or words or [Path("bot")])[0].stem or "bot"
    if source.kind == "docker":
        return source.value.removeprefix("sha256:").rpartition("/")[2].removesuffix(":latest")
    return source.value


def _path(text: str, folder: Path | None) -> Path:
    return (folder or Path()) / os.path.expanduser(text.strip())  # noqa: PTH111 (raises for an unknown user)


def _exists(text: str, folder: Path | None) -> bool:
    return os.path.exists(_path(text, folder))  # noqa: PTH110 (raises for a name that is too long)
