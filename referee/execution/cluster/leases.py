"""A lease is the site's permission to play a batch. It runs out unless the site and the worker both renew it.

Celery has nothing like it. Neither `revoke` nor a late acknowledgement can stop a worker that is cut off from
Redis, and that worker would go on calling bots whose sets the site has sent elsewhere.
"""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import Any

from redis import Redis

GRANT_SECONDS = 8
"""How long Redis keeps the leases after the site last wrote them."""
LEASE_SECONDS = 8
"""How long a worker may play on after it last read its lease."""

_LEASES = "pikk:leases"
_HOLDERS = "pikk:lease-holders"


class Permission(StrEnum):
    PLAY = "play"
    WIND_DOWN = "wind down"


class Leases:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def write(self, run: str, permissions: Mapping[str, Permission], holders: Collection[str]) -> None:
        """Replace every lease, also those of an earlier run. `holders` are the workers that may be playing."""
        commands = self._redis.pipeline()
        commands.delete(_LEASES, _HOLDERS)
        if permissions:
            commands.hset(_LEASES, mapping={f"{run}:{batch}": str(p) for batch, p in permissions.items()})
            commands.expire(_LEASES, GRANT_SECONDS)
        if holders:
            commands.sadd(_HOLDERS, *holders)
            commands.expire(_HOLDERS, GRANT_SECONDS + LEASE_SECONDS)
        commands.execute()

    def holders(self) -> set[str]:
        found: Any = self._redis.smembers(_HOLDERS)
        return {worker_id.decode() for worker_id in found}

    def read(self, batches: Mapping[str, str]) -> dict[str, Permission]:
        """The leases that stand, of these batches. Each is given with the run that sent it."""
        fields = [f"{run}:{batch}" for batch, run in batches.items()]
        found: Any = self._redis.hmget(_LEASES, fields or [""])  # even an idle worker checks its contact
        return {batch: Permission(value.decode()) for batch, value in zip(batches, found) if value}

    def claim(self, run: str, batch_id: str) -> bool:
        """True only once. A task may arrive twice, if a connection broke while it was on its way."""
        return bool(self._redis.set(f"pikk:claimed:{run}:{batch_id}", 1, nx=True, ex=600))
