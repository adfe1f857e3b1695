"""This starts an engine of its own, because it must kill one."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.containers import docker
from tests.running import PATIENT, SHORT, eventually, games_alone, league, need, records, start_pikk


class OwnEngine:
    def __init__(self, folder):
        self._folder = folder
        self.env = {"DOCKER_HOST": f"unix://{folder}/docker.sock"}
        (folder / "daemon.json").write_text("{}")
        self._command = [
            "dockerd",
            "--bridge=none",
            "--iptables=false",
            "--ip-forward=false",
            "--ip-masq=false",
        ]
        self._command += [f"--{name}={folder / name}" for name in ("data-root", "exec-root", "pidfile")]
        self._command += [f"--config-file={folder / 'daemon.json'}", f"--host={self.env['DOCKER_HOST']}"]
        self._command += [
            f"--containerd-namespace={folder.name}",
            f"--containerd-plugins-namespace={folder.name}-plugins",
        ]
        self._command += [f"--storage-driver={docker('info', '-f', '{{.Driver}}')}", "--shutdown-timeout=2"]

    def start(self):
        # A killed engine leaves its pid files, which it trusts for as long as a dead process keeps its id.
        for stale in (self._folder / "pidfile", self._folder / "exec-root/containerd/containerd.pid"):
            stale.unlink(missing_ok=True)
        # In a network namespace of its own, it cannot disturb the machine's bridges.
        self.process = subprocess.Popen(["unshare", "--net", *self._command], stderr=subprocess.STDOUT)
        eventually(
            lambda: (
                subprocess.run(["docker", "ps"], env=os.environ | self.env, capture_output=True).returncode
                == 0
            )
        )

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.process.wait()


@pytest.fixture
def own_engine(base_image):
    need(shutil.which("dockerd") and os.geteuid() == 0, "dockerd, and root to start it")
    folder = Path(tempfile.mkdtemp(prefix="engine"))
    engine = OwnEngine(folder)
    engine.start()
    yield engine
    engine.stop()
    for mounted in reversed(psutil.disk_partitions(all=True)):
        if Path(mounted.mountpoint).is_relative_to(folder):
            subprocess.run(["umount", "--lazy", mounted.mountpoint])
    shutil.rmtree(folder, ignore_errors=True)


def test_when_the_engine_restarts_or_dies_the_sets_are_played_again_and_no_bot_is_blamed(
    own_engine, bot_image, base_image, mock_bot, tmp_path
):
    image = bot_image("serve(lambda call: time.sleep(0.002))")
    docker("save", "-o", tmp_path / "images.tar", base_image, image)
    docker("load", "-i", tmp_path / "images.tar", env=own_engine.env)
    options = [
        f"b={mock_bot(keep_calls=False).url}",
        "--players",
        2,
        "--sets",
        16,
        "--seed",
        "s",
        "--workers",
        1,
        *SHORT,
        *PATIENT,
    ]
    running = start_pikk(
        "league", f"a=docker:{image}", *options, "--out", tmp_path / "hit", env=own_engine.env
    )
    for games, number in [(2, signal.SIGTERM), (12, signal.SIGKILL)]:
        eventually(lambda games=games: len(records(tmp_path / "hit")) >= games, 180)
        own_engine.stop(number)
        own_engine.start()
    errors = running.communicate()[1]
    assert running.returncode == 0, errors
    calm = league(tmp_path / "calm", f"a={mock_bot(keep_calls=False).url}", *options)
    assert games_alone(records(tmp_path / "hit")) == games_alone(calm)
    assert docker("ps", "-aq", env=own_engine.env) == ""
