"""The folders in `format-1` were made by release 0.1.0, and cut off part of the way. Never edit them."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.running import games_alone, league, pikk, records


@pytest.mark.slow
@pytest.mark.parametrize(
    ("players", "as_that_release_played_it"), [(3, "74142b442db095ed"), (4, "bd19462c365efa85")]
)
def test_a_half_played_league_resumes_to_the_games_that_its_release_would_have_played(
    tmp_path, players, as_that_release_played_it
):
    out = shutil.copytree(Path(__file__).with_name("format-1") / f"{players}-players", tmp_path / "out")
    before = records(out)
    options = (
        "--players",
        players,
        "--sets",
        2,
        "--rule",
        "max_hands=1",
        "--seed",
        "released",
        "--deadline-ms",
        20000,
    )
    games = league(out, *(f"{name}=heuristic" for name in "abcd"), *options)
    assert games[: len(before)] == before
    assert (
        hashlib.sha256(json.dumps(games_alone(games), sort_keys=True).encode()).hexdigest()[:16]
        == as_that_release_played_it
    )
    assert pikk("verify", out / "games.jsonl").returncode == 0
    assert (out / "league.json").stat().st_mode & 0o077 == 0
