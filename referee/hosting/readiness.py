"""What this machine can run, and the remedy for what it cannot. `pikk doctor` and `pikk serve` both say it."""

import platform
from collections.abc import Iterator
from contextlib import closing
from typing import Literal

import docker
from msgspec import Struct

from referee.hosting.containers import engine
from referee.hosting.containers.obstacles import socket_home
from referee.hosting.containers.runtime import base_image
from referee.hosting.cores import usable_cores
from referee.hosting.instance import MB
from referee.hosting.memory import default_budget, seat_charge
from referee.hosting.sources import Source

_SIDES = 2


class Check(Struct, frozen=True):
    name: str
    status: Literal["ok", "warning", "missing"]
    detail: str
    remedy: str | None = None


class Tables(Struct, frozen=True):
    """How many can play at once."""

    processes: int
    containers_four_players: int
    containers_two_players: int


class Readiness(Struct, frozen=True):
    containers: bool
    """Whether the sandbox can run, which container bots and uploaded Python source need."""
    cores: int
    memory_budget_mb: int
    bot_memory_mb: int
    tables: Tables
    checks: list[Check]


def examine(bot_memory_mb: int, memory_budget_mb: int | None = None, workers: int | None = None) -> Readiness:
    """This changes nothing, and pulls no image."""
    cores, budget = usable_cores(), memory_budget_mb or default_budget() // MB
    slots = min(cores, workers or cores)
    seat = int(seat_charge(Source("docker", ""), bot_memory_mb * MB, 0)) // MB
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}."
    checks = [Check("python", "ok", system), *_sandbox_checks(), _memory_check(budget, _SIDES * 4 * seat)]
    containers = all(check.status != "missing" for check in checks)
    # One table is always allowed, because bots seldom use all the memory that they may.
    four, two = (max(1, min(slots, budget // (_SIDES * players * seat))) for players in (4, 2))
    tables = Tables(slots, four, two) if containers else Tables(slots, 0, 0)
    return Readiness(containers, cores, budget, bot_memory_mb, tables, checks)


def _sandbox_checks() -> Iterator[Check]:
    """Each needs the one before, so they end at the first that is missing."""
    obstacle = engine.obstacle()
    if not obstacle or obstacle.topic in ("cgroups", "sockets"):
        with engine.our_failure("it was asked about itself"), closing(engine.connect(timeout=10)) as api:
            info = api.info()
            cgroups = f"Version {info.get('CgroupVersion', 1)}, with the {info['CgroupDriver']} driver"
            for name, detail in [
                ("docker", f"Docker {info['ServerVersion']} for linux/{api.version()['Arch']} answers."),
                ("cgroups", f"{cgroups}. Memory, processes and CPU can be limited."),
                ("sockets", f"The bots' sockets can be in {socket_home()}."),
            ]:
                if obstacle and obstacle.topic == name:
                    break
                yield Check(name, "ok", detail)
            else:
                yield _base_image_check(api)
    if obstacle:
        yield Check(obstacle.topic, "missing", f"{obstacle.problem}.", f"{obstacle.remedy}.")


def _base_image_check(api: docker.APIClient) -> Check:
    name = base_image()
    try:
        api.inspect_image(name)
    except docker.errors.APIError:
        return Check(
            "base image",
            "warning",
            f"The base image {name} is not on this machine, so it is pulled when the first container bot starts.",
            f"Run docker pull {name} now, or set PIKK_BASE_IMAGE to an image here that has Python 3.11 or later.",
        )
    return Check("base image", "ok", f"{name} is on this machine.")


def _memory_check(budget: int, table: int) -> Check:
    detail = f"Bots may use {budget:,} MB, and a four-player table of containers counts as {table:,} MB."
    if budget >= table:
        return Check("memory", "ok", detail)
    return Check(
        "memory",
        "warning",
        f"{detail} One table still plays, but memory runs out if its bots use all that they may.",
        "Free some memory, lower --bot-memory-mb or raise --memory-budget-mb.",
    )
