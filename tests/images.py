"""Builds the project's own Dockerfiles where containers have no network, from wheels that are fetched outside.

`python -m tests.images` fetches the wheels ahead of time.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from filelock import FileLock

from tests.containers import docker
from tests.running import ROOT


def wheels():
    """For this Python, so the base image must have the same minor version."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = [
        *project["project"]["dependencies"],
        *project["project"]["optional-dependencies"]["cluster"],
        *project["build-system"]["requires"],
    ]
    wanted.append("async-timeout")  # redis needs it before Python 3.11.3, which the base image may have
    pins = ROOT / "constraints.txt"
    key = repr([wanted, pins.read_text(), sysconfig.get_config_var("SOABI")])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pikk"
    folder = cache / f"wheels-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "wheels.lock"):
        if not folder.exists():
            draft = folder.with_suffix(".part")
            pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*pip, "wheel", "--wheel-dir", draft, "-c", pins, *wanted], check=True)
            draft.rename(folder)
    return folder


def copy_checkout(folder):
    """The tracked and the new files, with wheels/ beside them."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    shutil.copytree(wheels(), folder / "wheels", dirs_exist_ok=True)
    return folder


@contextmanager
def sample_images(checkout, base_image, *bots):
    """Gives the tag of each sample bot's image."""
    repository = f"pikk-sample-{token_hex(4)}"
    build = ["build", "--force-rm", "-f", checkout / "sample_bots/Dockerfile", checkout]
    build += ["--build-arg", f"PIKK_BASE_IMAGE={base_image}"]
    tags = {bot: f"{repository}:{bot}" for bot in bots}
    # The legacy builder leaves the first stage as an image. With a tag, it can be found and removed.
    stages = {bot: f"{repository}:{bot}-files" for bot in bots}
    try:
        for bot, tag in tags.items():
            docker(*build, "--build-arg", f"BOT={bot}", "--target", "files", "-t", stages[bot])
            docker(*build, "--build-arg", f"BOT={bot}", "-t", tag)
        yield tags
    finally:
        subprocess.run(["docker", "rmi", *tags.values(), *stages.values()], capture_output=True)


if __name__ == "__main__":
    print(wheels())
