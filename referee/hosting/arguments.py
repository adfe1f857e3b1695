"""A bot as it is written on the command line: `[name=]source`."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from referee.errors import BadInput
from referee.hosting.environments import environment_for, own_environment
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
    path = _path(text, folder)
    if text and _exists(text, folder):
        return _path_source(path.resolve())
    if text.lower().endswith(".py"):
        raise BadInput(f"The bot file {path} does not exist.")
    raise BadInput(
        f"Unknown bot {text!r}: give a sample bot ({', '.join(SAMPLES)}), a URL that starts with http://, "
        "a Python file, a folder, a program, cmd:COMMAND or docker:IMAGE."
    )


def main_file(folder: Path) -> Path | None:
    """What runs when a folder is named."""
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    return next((files[name] for name in ("bot.py", "bot", "bot.exe") if name in files), None)


def default_name(source: Source, exact: bool = True) -> str:
    """Unless it is `exact`, it has no image's tag and no port: a site tells the versions of a bot apart itself."""
    if source.kind in ("python", "program"):
        path = Path(source.value)
        if path.name.lower() in ("bot.py", "bot", "bot.exe") and path.parent.name:
            return path.parent.name
        return Path(path.name.removesuffix(".gz")).stem
    if source.kind == "cmd":
        words = [
            Path(word.strip("\"'")) for word in source.value.split() if "=" not in word and word[0] != "-"
        ]
        files = [word for word in words[1:] if word.suffix]
        return (files or words or [Path("bot")])[0].stem or "bot"
    if source.kind == "docker":
        if source.folder:
            return Path(source.folder).name
        name = source.value.removeprefix("sha256:").rpartition("/")[2].removesuffix(":latest")
        return name if exact else re.split("[:@]", name)[0]
    if source.kind == "url":
        # The path is left out, for it may be what keeps the bot private.
        parts = urlsplit(source.shown)
        return parts.netloc if exact else parts.hostname or ""
    return source.value


def _path_source(path: Path) -> Source:
    if path.is_dir():
        if main := main_file(path):
            return _path_source(main.resolve())
        if not (path / "Dockerfile").is_file():
            raise BadInput(
                f"The folder {path} holds neither a Dockerfile nor a bot.py: name the bot's own file."
            )
        from referee.hosting.building import build_dockerfile
        from referee.hosting.containers.images import local_image

        tag = build_dockerfile(path)
        return Source("docker", tag, image=local_image(tag), folder=str(path))
    python = path.suffix.lower() == ".py"
    if not path.is_file() or not (python or os.access(path, os.X_OK)):
        raise BadInput(
            f"{path} is neither a Python file nor a program. If it is a program, let it be run with chmod +x, "
            "or give its whole command as cmd:COMMAND."
        )
    environment = (environment_for if python else own_environment)(path.parent)
    return Source(
        "python" if python else "program", str(path), environment=str(environment) if environment else None
    )


def _path(text: str, folder: Path | None) -> Path:
    return (folder or Path()) / os.path.expanduser(text.strip())  # noqa: PTH111 (raises for an unknown user)


def _exists(text: str, folder: Path | None) -> bool:
    return os.path.exists(_path(text, folder))  # noqa: PTH110 (raises for a name that is too long)
