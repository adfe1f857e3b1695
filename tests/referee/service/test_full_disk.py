import os
import subprocess
from contextlib import suppress

import pytest
import requests

from tests.running import eventually, need, pikk

pytestmark = pytest.mark.slow


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    need(
        os.name == "posix" and subprocess.run(mounting, capture_output=True).returncode == 0,
        "the right to mount a tmpfs",
    )
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_site_with_a_full_disk_says_so_loses_nothing_and_goes_on_when_there_is_room(
    small_disk, serve, mock_bot, tmp_path
):
    site = serve(data=small_disk / "data")
    for name in "ab":
        site.bot(name, url=mock_bot(keep_calls=False).url)
    league = site.league(["a", "b"], sets=100_000, seed="s")

    def exported():
        return site.call("GET", f"/leagues/{league}/games.jsonl").content

    before = eventually(exported)
    fill(small_disk)
    eventually(lambda: site.call("GET", "/health").status_code == 503)
    assert "disk is full" in site.call("GET", "/health").text
    assert "disk is full" in requests.get(f"{site.url}/leagues/{league}").text
    eventually(lambda: "disk is full" in site.call("POST", "/teams", {"name": os.urandom(8).hex()}).text)
    stored = exported()
    assert stored.startswith(before)

    (small_disk / "ballast").unlink()
    eventually(lambda: site.call("GET", "/health").ok and len(exported()) > len(stored))
    done = site.post(f"/leagues/{league}/cancel")["games_done"]
    (tmp_path / "games.jsonl").write_bytes(after := exported())
    assert (after.startswith(stored), after.count(b"\n")) == (True, done)
    assert pikk("verify", tmp_path / "games.jsonl", "--seed", "s").returncode == 0


def test_a_league_that_fills_its_disk_says_so_and_resumes(small_disk, mock_bot):
    def fill_once(call):
        if call.number == 300:
            fill(small_disk)

    bots = [f"a={mock_bot(fill_once).url}", f"b={mock_bot().url}"]
    command = ["league", *bots, "--sets", 12, "--rule", "max_hands=2", "--out", small_disk / "out"]
    stopped = pikk(*command)
    assert (stopped.returncode, "No space left" in stopped.stderr, "Traceback" in stopped.stderr) == (
        1,
        True,
        False,
    )
    (small_disk / "ballast").unlink()
    assert pikk(*command).returncode == 0
    assert "All 24 games" in pikk("verify", small_disk / "out/games.jsonl").stdout
