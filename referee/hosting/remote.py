"""A bot that someone else runs, at a URL."""

from pathlib import Path

from protocol.messages import Info
from referee.errors import BotDown
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.table.address import Address
from referee.table.clock import run
from referee.table.greeting import greet

_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))


def in_container() -> bool:
    return any(mark.exists() for mark in _CONTAINER_MARKS)


def greet_url(source: Source, conditions: Conditions) -> Info:
    try:
        info = run(greet(source.address, conditions.startup_seconds))
    except BotDown as down:
        raise BotDown(f"{down}{_localhost_hint(source.address)}") from None
    conditions.rules_for(info)
    return info


def _localhost_hint(address: Address) -> str:
    host = address.host_and_port[0]
    local = host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")
    if local and in_container():
        return (
            f"; the referee runs in a container, where {host} is that container and not your machine, "
            "so use host.docker.internal or your machine's address"
        )
    return ""
