import json
import subprocess
import sys

import pytest

from tests.running import ROOT, need

pytestmark = pytest.mark.slow

UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.mark.parametrize("form", ["wheel", "git URL"])
def test_an_installed_pikk_runs_a_league_outside_the_checkout(tmp_path, form):
    if form == "wheel":
        subprocess.run([*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    else:
        need((ROOT / ".git").exists(), "a git clone")
        package = f"git+{ROOT.as_uri()}"
    subprocess.run([*UV, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run([*UV, "pip", "install", "--python", tmp_path / "venv", package], check=True)
    command = next((tmp_path / "venv").glob("*/pikk*"))
    options = ["league", "random", "heuristic", "--sets", "1", "--players", "2", "--json"]
    done = subprocess.run([command, *options], cwd=tmp_path, capture_output=True, check=True)
    assert [row["games"] for row in json.loads(done.stdout)["standings"]] == [2, 2]
    assert "<style>" in (tmp_path / "pikk-league/index.html").read_text("utf-8")

    code = (
        "import pikk; print(len(pikk.league(['random', 'heuristic'], sets=2, workers=2).records)); pikk.env()"
    )
    done = subprocess.run(
        [command.with_name("python"), "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "4\n"
    assert "its extra `rl`" in done.stderr.splitlines()[-1]
    assert list((tmp_path / "venv").rglob("pikk/py.typed"))
