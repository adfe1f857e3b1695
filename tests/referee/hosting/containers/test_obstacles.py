import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from referee.cli.doctor import doctor
from referee.errors import Conflict
from referee.hosting import readiness
from referee.hosting.containers import obstacles
from referee.service.bots import platform
from tests.running import PIKK, need, pikk

linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system itself is the obstacle")
ROOTLESS = {"SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless"]}
UNSEEN = (400, {"message": 'invalid mount config for type "bind": bind source path does not exist: /tmp/x'})
ENGINES = {
    "Windows containers": ({"version": {"Os": "windows"}}, "docker", "Linux containers"),
    "Podman": ({"version": {"Components": [{"Name": "Podman Engine"}]}}, "docker", "Install Docker Engine"),
    "Docker Desktop": ({"info": {"KernelVersion": "6.10.14-linuxkit"}}, "docker", "docker compose up"),
    "rootless": ({"info": ROOTLESS | {"CPUSet": False}}, "cgroups", "Delegate=cpu cpuset"),
    "rootless on v1": ({"info": ROOTLESS | {"CPUSet": False, "CgroupVersion": "1"}}, "cgroups", "cgroup v2"),
    "Raspberry Pi": ({"info": {"MemoryLimit": False}}, "cgroups", "cgroup_enable=memory in"),
    "snap": (
        {"info": {"DockerRootDir": "/var/snap/docker/common"}, "answers": {"/containers/create": UNSEEN}},
        "sockets",
        "PIKK_SOCKET_DIR to a folder in your home",
    ),
}


def diagnosis(*options):
    done = CliRunner().invoke(doctor, ["--json", *map(str, options)])
    assert done.exit_code == 0, done.output
    found = json.loads(done.stdout)
    return found | {"checks": {check["name"]: check for check in found["checks"]}}


@linux
@pytest.mark.parametrize(("changes", "name", "remedy"), ENGINES.values(), ids=ENGINES)
def test_the_doctor_and_the_site_name_the_same_obstacle_and_remedy(mock_engine, changes, name, remedy):
    assert platform.architecture() == "amd64"
    for part, change in changes.items():
        getattr(mock_engine, part).update(change)
    found = diagnosis()
    [check] = [check for check in found["checks"].values() if check["status"] == "missing"]
    assert (check["name"], found["containers"], found["tables"]["containers_two_players"]) == (name, False, 0)
    assert remedy in check["remedy"]
    with pytest.raises(Conflict) as refusal:
        platform.architecture()
    assert str(refusal.value).endswith(f"{check['detail']} {check['remedy']}")


@pytest.mark.parametrize(("system", "name"), [("darwin", "macOS"), ("win32", "Windows")])
def test_outside_linux_the_remedy_is_compose_even_if_docker_answers(mock_engine, monkeypatch, system, name):
    monkeypatch.setattr(obstacles.in_system, "__defaults__", (system,))
    with pytest.raises(Conflict, match=f"directly on {name}.*docker compose up"):
        platform.architecture()
    assert diagnosis()["checks"]["system"]["status"] == "missing"


@linux
def test_a_socket_folder_that_does_not_exist_is_named(mock_engine, monkeypatch, tmp_path):
    monkeypatch.setenv("PIKK_SOCKET_DIR", str(tmp_path / "absent"))
    assert f"{tmp_path}/absent (No such file" in diagnosis()["checks"]["sockets"]["detail"]


@linux
@pytest.mark.parametrize(
    ("options", "tables", "memory"),
    [
        (["--memory-budget-mb", 100_000], [8, 8, 8], "ok"),
        (["--memory-budget-mb", 100_000, "--workers", 3], [3, 3, 3], "ok"),
        (["--memory-budget-mb", 8320], [8, 2, 4], "ok"),
        (["--memory-budget-mb", 8319], [8, 1, 3], "ok"),
        (["--memory-budget-mb", 2000], [8, 1, 1], "warning"),
        (["--memory-budget-mb", 2000, "--bot-memory-mb", 100], [8, 2, 4], "ok"),
    ],
)
def test_cores_and_memory_bound_the_tables(mock_engine, monkeypatch, options, tables, memory):
    monkeypatch.setattr(readiness, "usable_cores", lambda: 8)
    found = diagnosis(*options)
    assert (list(found["tables"].values()), found["checks"]["memory"]["status"]) == (tables, memory)


@linux
def test_a_base_image_that_is_absent_is_a_warning_and_is_not_pulled(mock_engine, monkeypatch):
    monkeypatch.setenv("PIKK_BASE_IMAGE", "school/python:3")
    assert diagnosis()["containers"]
    assert "docker pull school/python:3 now" in CliRunner().invoke(doctor).stdout
    assert "/images/create" not in dict(mock_engine.asked)


@pytest.mark.slow
def test_a_machine_without_docker_is_no_error(tmp_path):
    done = pikk("doctor", env={"DOCKER_HOST": f"unix://{tmp_path}/absent"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "missing" in done.stdout
    assert "Leagues of all other bots still run" in done.stdout


@linux
def test_the_site_says_at_start_what_it_cannot_take_and_refuses_it(mock_engine, serve):
    mock_engine.info.update(ROOTLESS, CPUSet=False)
    site = serve("--workers", 1)
    said = site.process.stdout.readline()
    while "cannot take containers" not in said:
        said = site.process.stdout.readline()
        assert said
    assert "Delegate=" in site.process.stdout.readline()
    refused = site.call("POST", "/bots", params={"name": "x"}, data=b"print(1)")
    assert (refused.status_code, "Delegate=" in refused.text) == (409, True)


def test_the_real_engine_passes_every_check_until_it_cannot_see_the_sockets(base_image, tmp_path):
    checks = diagnosis("--memory-budget-mb", 5000)["checks"]
    assert list(checks) == ["python", "docker", "cgroups", "sockets", "base image", "memory"]
    assert {check["status"] for check in checks.values()} == {"ok"}

    need(shutil.which("unshare") and os.geteuid() == 0, "unshare, and root to use it")
    private = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$PIKK_SOCKET_DIR" && "$@"', "sh"]
    said = subprocess.check_output(
        [*private, *PIKK, "doctor"], env=os.environ | {"PIKK_SOCKET_DIR": str(tmp_path)}, text=True
    )
    assert f"Docker does not see the same {tmp_path}" in " ".join(said.split())
