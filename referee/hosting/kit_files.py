"""What of Pikk goes into an image that runs Python source, and where it lies there."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from referee.hosting.environments import kit_folder

FOLDER = "/opt/pikk/ours"
LAUNCHER = f"{FOLDER}/sample_bots/launch.py"

LIBRARIES = ("flask", "msgspec", "numpy", "waitress")
"""The default runtime has these, and what they need."""
THEIR_NEEDS = ("blinker", "click", "itsdangerous", "jinja2", "markupsafe", "werkzeug")

# With the kit comes as much of the referee as `import pikk` needs, so that a bot can search on its rules.
_PATTERNS = (
    "protocol/*.py",
    "sample_bots/**/*.py",
    "pikk/*.py",
    "referee/game/*.py",
    *(f"referee/{name}.py" for name in ("__init__", "errors", "validation", "cli/__init__", "cli/files")),
)


def kit_files() -> Iterator[tuple[str, Path]]:
    """Each with its path from `FOLDER`."""
    root = kit_folder().parent
    for pattern in _PATTERNS:
        for path in sorted(root.glob(pattern)):
            yield path.relative_to(root).as_posix(), path


@cache
def runtime_packages() -> dict[str, str]:
    """The version of each package of the default runtime."""
    from importlib.metadata import version

    return {name: version(name) for name in (*LIBRARIES, *THEIR_NEEDS)}


def lacking_sentence(modules: list[str]) -> str:
    return (
        f"The bot imports {', '.join(modules)}, which a site's Python does not have by default. List the packages "
        "that it needs in requirements.txt beside it, and pikk submit builds an image that has them."
    )
