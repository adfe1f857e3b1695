"""The Python that a bot on this machine runs on: its own virtual environment, one made for it, or Pikk's."""

import os
import shlex
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.hosting.requirements import Packages, Requirements

_PYTHON = Path("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def kit_folder() -> Path:
    """The kit is only files to the referee, which imports no bot."""
    package = find_spec("sample_bots")
    assert package and package.origin
    return Path(package.origin).parent


def python_of(environment: str | Path | None) -> str:
    return str(environment / _PYTHON) if environment else sys.executable


def activated(variables: dict[str, str], environment: str) -> dict[str, str]:
    """As `activate` would leave them, and with no way to the packages of Pikk's own Python."""
    ours = {kit_folder().parent.resolve(), Path(sysconfig.get_path("purelib")).resolve()}
    entries = variables.get("PYTHONPATH", "").split(os.pathsep)
    return {key: value for key, value in variables.items() if key != "PYTHONHOME"} | {
        "VIRTUAL_ENV": environment,
        "PATH": f"{environment / _PYTHON.parent}{os.pathsep}{variables.get('PATH', os.defpath)}",
        "PYTHONPATH": os.pathsep.join(e for e in entries if e and Path(e).resolve() not in ours),
    }


def is_environment(folder: Path) -> bool:
    return folder.name == ".venv" or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def own_environment(folder: Path) -> Path | None:
    return next(
        (path for name in (".venv", "venv") if (path := folder / name).is_dir() and is_environment(path)),
        None,
    )


def environment_for(folder: Path) -> Path | None:
    """None for Pikk's own Python. The first call for a `requirements.txt` may install its packages."""
    own = own_environment(folder)
    if own and not (own / _PYTHON).exists():
        raise BadInput(
            f"{own} has no Python that works here, perhaps because it was made on another machine. "
            f"Delete it, or make it again with: python -m venv --clear {shlex.quote(str(own))}"
        )
    if not (folder / "requirements.txt").is_file():
        return own
    from referee.hosting.requirements import Requirements  # slow to import, and most bots have none

    wanted = Requirements(folder)
    if own:
        if unmet := wanted.unmet_by(packages_in(own)):
            say(f"{own} lacks {', '.join(unmet)}. To install what the bot lists, run: {_pip_command(own)}")
        return own
    return _made_for(wanted) if wanted.opaque or wanted.unmet_by(packages_in(None)) else None


def cached_environment(wanted: "Requirements") -> Path:
    """Where the packages of a bot with no environment of its own are installed."""
    import hashlib

    local = wanted.file.parent if wanted.opaque else None  # its lines may name files
    key = hashlib.sha256(repr([sys.version, sys.base_prefix, wanted.lines, local]).encode()).hexdigest()[:16]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pikk" / "environments" / key


def packages_in(environment: Path | None) -> "Packages":
    from importlib.metadata import distributions

    folders = sys.path
    if environment:
        folders = [*map(str, [*environment.glob("lib/*/site-packages"), environment / "Lib/site-packages"])]
    found = distributions(path=folders)
    return {name: package.version for package in found if (name := package.metadata["Name"])}


def say(sentence: str) -> None:
    print(sentence, file=sys.stderr, flush=True)


def _made_for(wanted: "Requirements") -> Path:
    from filelock import FileLock

    environment, folder = cached_environment(wanted), wanted.file.parent
    environment.parent.mkdir(parents=True, exist_ok=True)
    finished = environment / "finished"
    with FileLock(environment.with_suffix(".lock")):
        if finished.exists() and (environment / _PYTHON).exists():
            return environment
        say(f"Installing the packages of {wanted.file} in {environment}. This is done only once.")
        install = ["install", "--no-input", "--disable-pip-version-check", "-r", wanted.file.name]
        install += ["--find-links", "wheels"] if (folder / "wheels").is_dir() else []
        for command in (
            [sys.executable, "-I", "-m", "venv", "--clear", str(environment)],
            [python_of(environment), "-I", "-m", "pip", *install],
        ):
            done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
            if done.returncode:
                said = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines() or [""]
                cause = next((line for line in reversed(said) if line.lower().startswith("error")), said[-1])
                own = folder / ".venv"
                raise BadInput(
                    f"The packages of {wanted.file} could not be installed ({cause[:300]}). Correct that file, or "
                    f"install them yourself with: python -m venv {shlex.quote(str(own))} && {_pip_command(own)}"
                )
        finished.touch()
    return environment


def _pip_command(environment: Path) -> str:
    listed = str(environment.parent / "requirements.txt")
    return shlex.join([python_of(environment), "-m", "pip", "install", "-r", listed])
