"""What can keep a machine from running the sandbox, and the remedy for each."""

import os
import platform
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import docker
from msgspec import Struct

_COMPOSE = "Run the site with docker compose up, as docs/compose.md shows"
_CONTROLLERS = {"MemoryLimit": "memory", "PidsLimit": "pids", "CPUShares": "cpu", "CPUSet": "cpuset"}
_NO_IMAGE = "sha256:" + "0" * 64


class Obstacle(Struct, frozen=True):
    topic: Literal["system", "docker", "cgroups", "sockets"]
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}."


def socket_home() -> Path:
    return Path(os.environ.get("PIKK_SOCKET_DIR") or "/tmp").absolute()


def in_system(system: str = sys.platform) -> Obstacle | None:
    if system == "linux":
        return None
    name = {"darwin": "macOS", "win32": "Windows"}.get(system, system)
    problem = f"Pikk runs directly on {name}, so it cannot reach bots in Docker's virtual machine"
    return Obstacle("system", problem, _COMPOSE)


def in_engine(api: docker.APIClient) -> Obstacle | None:
    info = api.info()
    return _in_kind(api.version(), info) or _in_cgroups(info) or _in_sockets(api, info)


def _in_kind(version: Mapping[str, Any], info: Mapping[str, Any]) -> Obstacle | None:
    if version["Os"] != "linux":
        return Obstacle("docker", "Docker is set to run Windows containers", "Switch it to Linux containers")
    if any("Podman" in part["Name"] for part in version.get("Components") or ()):
        return Obstacle(
            "docker",
            "Podman answers in place of Docker, and the sandbox is made for Docker's limits on CPU time",
            "Install Docker Engine, and point DOCKER_HOST or the Docker context at it",
        )
    if info["KernelVersion"] != platform.release():
        return Obstacle(
            "docker",
            "Docker runs in a virtual machine or on another computer, where Pikk cannot reach the bots",
            f"{_COMPOSE}, or choose an engine on this machine with docker context use",
        )
    return None


def _in_cgroups(info: Mapping[str, Any]) -> Obstacle | None:
    if not (lacking := [controller for limit, controller in _CONTROLLERS.items() if not info.get(limit)]):
        return None
    if "name=rootless" not in (info.get("SecurityOptions") or ()):
        options = " ".join(f"cgroup_enable={controller}" for controller in lacking)
        remedy = f"Turn that on in the kernel, as with {options} in its boot options, and restart the machine"
    elif info.get("CgroupVersion") == "2":
        remedy = (
            "For rootless Docker, write the lines [Service] and Delegate=cpu cpuset io memory pids to "
            "/etc/systemd/system/user@.service.d/delegate.conf, and restart the machine"
        )
    else:
        remedy = "Rootless Docker needs cgroup v2: add systemd.unified_cgroup_hierarchy=1 to the boot options"
    problem = f"Docker cannot confine a bot, because it has no cgroup controller for {', '.join(lacking)}"
    return Obstacle("cgroups", problem, remedy)


def _in_sockets(api: docker.APIClient, info: Mapping[str, Any]) -> Obstacle | None:
    if os.environ.get("PIKK_SOCKET_VOLUME"):
        return None
    home = socket_home()
    try:
        probe = tempfile.TemporaryDirectory(prefix="pikk-probe-", dir=home)
    except OSError as error:
        problem = f"Pikk cannot make the bots' sockets in {home} ({error.strerror})"
        return Obstacle("sockets", problem, "Set PIKK_SOCKET_DIR to a folder that you can write to")
    with probe as folder:
        if _engine_sees(api, folder):
            return None
    if info.get("DockerRootDir", "").startswith("/var/snap/"):
        return Obstacle(
            "sockets",
            f"Docker is a snap, which cannot see the bots' sockets in {home}",
            f"{_COMPOSE}, or set PIKK_SOCKET_DIR to a folder in your home whose name does not start with a dot",
        )
    return Obstacle(
        "sockets",
        f"Docker does not see the same {home} as Pikk does, and the bots' sockets are there",
        f"{_COMPOSE}, or set PIKK_SOCKET_DIR to a folder that both can see",
    )


def _engine_sees(api: docker.APIClient, folder: str) -> bool:
    """The engine checks a mount's source before it looks for the image. So this needs none, and makes nothing."""
    host = api.create_host_config(mounts=[docker.types.Mount("/probe", folder, type="bind")])
    try:
        api.create_container(_NO_IMAGE, host_config=host, use_config_proxy=False)
    except docker.errors.APIError as error:
        return "bind source path does not exist" not in str(error.explanation)
    return True
