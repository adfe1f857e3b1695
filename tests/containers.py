"""Real Docker for the tests: the base image, and small bot images that are built on it."""

import hashlib
import json
import os
import subprocess
import textwrap

import pytest

from tests.running import bot_file, need

SLOWDOWN = int(os.environ.get("PIKK_TEST_SLOWDOWN", "1"))
"""Stretches the deadlines on an emulated machine, as .ci/vm does."""
DEADLINE_MS = 500 * SLOWDOWN
TIMING = ("--deadline-ms", DEADLINE_MS, "--startup-seconds", 30 * SLOWDOWN)


def docker(*arguments, env=None):
    done = subprocess.run(
        ["docker", *map(str, arguments)], capture_output=True, text=True, env=os.environ | (env or {})
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def inspect(name):
    return json.loads(docker("inspect", name))[0]


@pytest.fixture(scope="session")
def base_image():
    from referee.hosting.containers.engine import unavailable

    need(not unavailable(), "a Docker engine")
    name = os.environ.get("PIKK_BASE_IMAGE")
    need(
        name and docker("images", "-q", name),
        "PIKK_BASE_IMAGE to name a local image that has python3 with venv",
    )
    return name


@pytest.fixture
def bot_image(base_image, tmp_path_factory):
    """Builds the mock bot with this body, as root, and gives the image's id. More Dockerfile lines may follow."""
    built = []

    def build(body="serve()", *lines):
        folder = tmp_path_factory.mktemp("image")
        bot_file(folder / "bot.py", f"{textwrap.dedent(body)}\n# {folder}")
        steps = [f"FROM {base_image}", "COPY bot.py /app/bot.py", 'CMD ["python3", "/app/bot.py"]', *lines]
        (folder / "Dockerfile").write_text("\n".join(steps))
        built.append(docker("build", "-q", "--force-rm", folder))
        return built[-1]

    yield build
    for image in built:
        subprocess.run(["docker", "rmi", image], capture_output=True)


def containers_of(out, *filters):
    """The containers of the league in this folder."""
    filters = [f"label=pikk.site={owner_of(out)}", *filters]
    return docker("ps", "-aq", *(f"--filter={text}" for text in filters)).split()


def owner_of(out):
    return hashlib.sha256(bytes(out.resolve())).hexdigest()[:16]
