import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.running import need, pikk, refusal

pytestmark = pytest.mark.slow

CARGO_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pikk-tests" / "cargo"
PATIENT = ("--deadline-ms", 20_000, "--startup-seconds", 120)


def assert_passes_every_step(bot, folder, *options):
    done = pikk("check", bot, "--json", *options, *PATIENT, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report["info"]["players"] == [2, 3, 4]
    assert {step["result"] for step in report["steps"]} == {"pass"}


@pytest.mark.parametrize(
    ("language", "tool"), [("python", None), ("javascript", "node"), ("java", "javac"), ("rust", "cargo")]
)
def test_a_starter_passes_the_check_that_init_prints_and_beats_random(tmp_path, language, tool):
    need(not tool or shutil.which(tool), tool)
    printed = pikk("init", tmp_path, "--language", language).stdout
    commands = [line.strip() for line in printed.splitlines() if line.startswith("  pikk ")]
    assert all(command in (tmp_path / "README.md").read_text() for command in commands)
    bot = shlex.split(commands[0])[2]
    if language == "rust":
        CARGO_CACHE.mkdir(parents=True, exist_ok=True)
        (tmp_path / "target").symlink_to(CARGO_CACHE)
        subprocess.run(["cargo", "build", "--quiet", "--target-dir", CARGO_CACHE], cwd=tmp_path, check=True)
        bot = bot.replace("release", "debug")
    assert_passes_every_step(bot, tmp_path)

    if language == "java":  # or each seat would compile it again
        subprocess.run(["javac", "Bot.java"], cwd=tmp_path, check=True)
        bot = bot.removesuffix(".java")
    options = "--players", 2, "--sets", 2, "--rule", "max_hands=4", "--seed", "starter", "--workers", 1
    done = pikk("league", bot, "random", *options, *PATIENT, "--json", cwd=tmp_path)
    best = json.loads(done.stdout)["standings"][0]
    assert (best["name"] != "random", best["wins"], best["faults"]) == (True, 4, 0)


def test_the_python_starter_passes_in_the_sandbox(tmp_path, base_image):
    pikk("init", tmp_path)
    (tmp_path / "bot.py").chmod(0o600)
    assert_passes_every_step(".", tmp_path, "--sandbox")


@pytest.mark.parametrize(("language", "name"), [("python", "bot.py"), ("rust", "src")])
def test_init_writes_nothing_if_a_file_is_in_the_way(tmp_path, language, name):
    (tmp_path / name).write_text("mine")
    assert "nothing was written" in refusal(pikk("init", tmp_path, "--language", language))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}
