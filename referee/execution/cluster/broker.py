"""What the server and its workers say to each other, and where in Redis they say it.

Celery delivers a batch, once. Its acknowledgements are not used: they cannot stop a worker that is cut off from
calling bots, and on Redis they bring a lost task back after an hour. Instead a worker plays only while it can
see that the batch is still wanted, and the dispatcher sends the sets again when that leave has run out.
"""

from importlib.metadata import version
from typing import Any

from celery import Celery
from msgspec import Struct
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from referee.errors import BadInput
from referee.league.batch import Batch, Outcome, PlayedSet

TASK = "pikk.play"
RELEASE = version("pikk")

BEAT_SECONDS = 1.0
LEASE_SECONDS = 8
"""How long a worker may go on after it last saw that its batch was wanted."""
WANTED_SECONDS = 8
"""How long Redis says so after the server last did."""
SILENT_SECONDS = 10
"""After this long with no word of a batch or a worker, the server gives it up."""

RUN = "pikk:run"
"""Holds an id of the server's process. Batches from before a restart are not wanted."""
WORKERS = "pikk:workers"
"""A hash of each worker's latest `Presence`."""

_SOCKETS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 3, "socket_keepalive": True}


def wanted_key(batch_id: str) -> str:
    return f"pikk:wanted:{batch_id}"


def reports_key(run: str) -> str:
    return f"pikk:news:{run}"


def queue_of(worker_id: str) -> str:
    return f"pikk:queue:{worker_id}"


class Presence(Struct):
    id: str
    name: str
    release: str
    machine: str
    """Workers on one machine share its cores."""
    cores: int
    slots: int
    sandbox: str | None
    """The platform and the memory limit that its containers get. None without Docker."""
    budget: int
    beat: int
    batches: dict[str, str]
    """Those in play, each with the run that sent it."""


class BatchRequest(Struct):
    run: str
    batch: Batch
    server: str
    token: str
    """Lets a worker fetch uploads from the server, and nothing else."""


class BatchReport(Struct):
    batch: str
    played: PlayedSet | None = None
    outcome: Outcome | None = None
    logs: dict[str, bytes] = {}


def open_redis(url: str) -> Redis:
    if not url.startswith(("redis://", "rediss://")):
        raise BadInput("PIKK_BROKER_URL must be a Redis URL, such as redis://:PASSWORD@HOST:6379/0.")
    try:
        # A command that timed out may still have been carried out, so its caller decides whether to repeat it.
        client: Redis = Redis.from_url(url, retry=Retry(NoBackoff(), 0), **_SOCKETS)
        client.ping()
    except (RedisError, ValueError) as error:
        raise BadInput(f"Cannot use the Redis server in PIKK_BROKER_URL: {str(error).rstrip('.')}.") from None
    return client


def open_celery(url: str) -> Celery:
    if url.startswith("rediss://") and "ssl_cert_reqs" not in url:
        url += f"{'&' if '?' in url else '?'}ssl_cert_reqs=required"  # Celery's default is to check nothing
    app = Celery("pikk", broker=url, set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options=_SOCKETS | {"health_check_interval": 5, "max_retries": 0},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_prefetch_multiplier=0,  # the server sends a worker only what it has room for
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app
