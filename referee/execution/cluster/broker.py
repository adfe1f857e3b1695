"""What the site and its workers say to each other, and how Celery carries it.

A `BatchRequest` is a task on one worker's own queue. A `Presence` is a Celery event, which is not stored, so
whoever is heard is alive. A `BatchReport` waits on the site's queue until it is read: Celery's result backend
keeps only a task's latest state, and would lose finished sets whenever the site missed an update.
"""

from importlib.metadata import version
from typing import Any

from celery import Celery
from kombu import Queue
from kombu.exceptions import KombuError
from msgspec import Struct
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from referee.errors import BadInput
from referee.league.batch import Batch, Outcome, PlayedSet

TASK = "pikk.play"
PRESENCE_EVENT = "worker-presence"
REPORTS = Queue("pikk:reports")
RELEASE = version("pikk")

HEARTBEAT_SECONDS = 1.0
SILENT_SECONDS = 10
"""After this long with no word of a batch or a worker, the site gives it up."""

CONNECTION_ERRORS = (RedisError, KombuError, OSError)
_SOCKETS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 3, "socket_keepalive": True}


def queue_of(worker_id: str) -> Queue:
    """It expires, so that the batches of a worker that has gone do not stay in Redis."""
    name = f"pikk:queue:{worker_id}"
    return Queue(name, routing_key=name, expires=60)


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
    memory_budget: int
    batches: dict[str, str]
    """Those in play, each with the run that sent it."""


class BatchRequest(Struct):
    run: str
    """An id of the site's process, which changes at each start."""
    batch: Batch
    server: str
    token: str
    """Lets a worker fetch uploads from the site, and nothing else."""


class BatchReport(Struct):
    run: str
    batch_id: str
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
        worker_prefetch_multiplier=0,  # the site sends a worker only what it has room for
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app
