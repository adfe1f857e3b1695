"""Runs the real `pikk` command."""

import json
import os
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

PIKK = [sys.executable, "-P", "-m", "referee"]
ROOT = Path(__file__).parent.parent
SHORT = ("--rule", "max_hands=2")
PATIENT = ("--deadline-ms", 5000)
"""For games that must come out the same twice, even if this process stalls."""


def pikk(*arguments, cwd=None, env=None):
    return subprocess.run(
        [*PIKK, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=150,
    )


def start_pikk(*arguments, env=None):
    pipe = subprocess.PIPE
    command = [*PIKK, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | (env or {}), stdout=pipe, stderr=pipe, encoding="utf-8")


def league(out, *arguments):
    done = pikk("league", *arguments, "--out", out)
    assert done.returncode == 0, done.stderr
    return records(out)


def records(out):
    path = Path(out) / "games.jsonl"
    lines = path.read_text("utf-8").split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def games_alone(games):
    """What must not depend on timing."""
    return {game["id"]: game | {"reply_times": None} for game in games}


def refusal(done):
    assert done.returncode != 0
    assert done.stdout == ""
    assert len(done.stderr.strip().splitlines()) == 1, done.stderr
    return done.stderr


def eventually(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def bot_file(path, body):
    """A Python bot that can use the mock bot's `serve` and `http`."""
    mock = (ROOT / "tests" / "mock_bot.py").read_text().partition('if __name__ == "__main__"')[0]
    path.write_text(f"{mock}\nimport subprocess, sys\n{textwrap.dedent(body)}")
    return path


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")
