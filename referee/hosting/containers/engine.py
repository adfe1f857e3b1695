"""The Docker engine: reaching it, our labels on it, and clearing away what carries them."""

import re
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import Any

import docker
from docker.credentials import StoreError
from docker.errors import APIError, DockerException, NotFound
from urllib3.exceptions import HTTPError

from referee.errors import RefereeFailure
from referee.hosting.containers import obstacles
from referee.hosting.containers.contexts import client_settings
from referee.hosting.containers.obstacles import Obstacle

OWNER = "pikk.site"
"""On every container and volume: the site, league folder or worker that it belongs to."""
RUN = "pikk.run"
"""The process that made it."""

ERRORS = (DockerException, OSError, HTTPError)
OUTAGE_SECONDS = 60

# The library warns of a credential helper that is not installed, and then raises an error that says the same.
warnings.filterwarnings("ignore", module="docker.credentials.store")


class _Client(docker.APIClient):
    def _set_auth_headers(self, headers: object) -> None:
        """Our builds start from a local image. The library would ask every credential helper for all its logins."""


def connect(timeout: int = 120, version: str = "auto") -> docker.APIClient:
    return _Client(version=version, timeout=timeout, max_pool_size=32, **client_settings())


@contextmanager
def our_failure(doing: str) -> Iterator[None]:
    try:
        yield
    except ERRORS as error:
        raise RefereeFailure(f"Docker failed while {doing}: {explanation(error)}.") from error


def explanation(error: Exception) -> str:
    if isinstance(error, APIError):
        return str(error.explanation).strip().rstrip(".")
    if _is_denied(error):
        return "this user may not use its socket (add the user to the docker group)"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error.__cause__, StoreError):
        return f"{error.__cause__} (see credsStore and credHelpers in Docker's config.json)"
    if isinstance(error, DockerException) and not error.__cause__:
        return str(error).rstrip(".")
    return f"it does not answer at {client_settings().get('base_url') or 'its usual socket'}"


def _is_denied(error: Exception) -> bool:
    return "Permission denied" in str(error)


def failure_in(steps: Iterable[Mapping[str, Any]]) -> str | None:
    """What went wrong in a build, a pull or a load. The engine says so among the steps, with status 200."""
    causes = []
    for step in steps:
        if cause := (step.get("errorDetail") or {}).get("message") or step.get("error"):
            causes.append(cause)
        # The containerd store prints this as plain output, after it has called the image loaded.
        causes += re.findall(r"(?m)^Error unpacking image \S+ (.*)", step.get("stream", ""))
    return "; ".join(cause.strip().rstrip(".") for cause in causes) or None


def close_stream(stream: Any) -> None:
    """A stream's own `close` shuts only its socket. From Python 3.13, the response then complains when freed."""
    with suppress(*ERRORS):
        stream._response.close()


def unavailable() -> str | None:
    """Why there is no engine that can run the sandbox, if there is none.

    This makes a new connection, because an engine that is shutting down still answers on its old ones.
    """
    try:
        with closing(connect(timeout=10)) as api:
            return None if api.version()["Os"] == "linux" else "Docker is set to run Windows containers"
    except ERRORS as error:
        return f"Docker cannot be used: {explanation(error)}"


def obstacle() -> Obstacle | None:
    """What keeps this machine from running the sandbox, if anything does."""
    if found := obstacles.in_system():
        return found
    try:
        with closing(connect(timeout=10)) as api:
            return obstacles.in_engine(api)
    except ERRORS as error:
        remedy = (
            "Run sudo usermod -aG docker $USER, and sign in again"
            if _is_denied(error)
            else "Install Docker Engine or start it, and check that docker info works"
        )
        return Obstacle("docker", f"Docker cannot be used: {explanation(error)}", remedy)


def architecture() -> str:
    """As in "amd64". Where the sandbox cannot run, this fails with the reason and its remedy."""
    if found := obstacle():
        raise RefereeFailure(str(found))
    with our_failure("it was asked about itself"), closing(connect(timeout=10)) as api:
        return str(api.version()["Arch"])


class Engine:
    def __init__(self, owner: str, run: str) -> None:
        self.owner = owner
        self.labels = {OWNER: owner, RUN: run}
        self._not_yet_removed: set[str] = set()
        self._creating = 0
        self._closed = False
        self._changed = threading.Condition()

    @cached_property
    def api(self) -> docker.APIClient:
        return connect()

    @cached_property
    def facts(self) -> dict[str, Any]:
        with our_failure("it was asked about itself"):
            return dict(self.api.info()) | {"Arch": self.api.version()["Arch"]}

    def await_return(self) -> None:
        """An engine that we have used is given time to restart."""
        end = time.monotonic() + (OUTAGE_SECONDS if "api" in vars(self) else 0)
        while reason := unavailable():
            if time.monotonic() >= end:
                raise RefereeFailure(f"{reason}.")
            time.sleep(0.5)

    def create(self, image: str, labels: dict[str, str] | None = None, **settings: Any) -> str:
        """A container with our labels, and without this machine's proxy settings, which may hold a password."""
        with self._changed:
            if self._closed:
                raise RefereeFailure("The referee is stopping.")
            self._creating += 1
        try:
            labels = self.labels | (labels or {})
            return str(
                self.api.create_container(image, labels=labels, use_config_proxy=False, **settings)["Id"]
            )
        finally:
            with self._changed:
                self._creating -= 1
                self._changed.notify_all()

    def was_signalled(self, container: str, since: float) -> bool:
        """Whether someone has used `docker kill`, `stop` or `rm -f` on it.

        The exit status cannot tell, because a bot can give itself any. But only the engine's API makes this event.
        """
        wanted = {"container": container, "event": "kill"}
        start: Any = f"{since:.6f}"  # the API takes fractions of a second, though the library's types do not
        end: Any = f"{time.time():.6f}"
        events = self.api.events(start, end, filters=wanted, decode=True)
        try:
            return bool(list(events))
        finally:
            close_stream(events)

    def close(self) -> None:
        """After this no container appears, so a sweep finds them all."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._creating, 30)

    def remove(self, *containers: str) -> None:
        """What cannot be removed now, as in an outage, is tried again with the next."""
        for container in {*containers, *self._not_yet_removed}:
            self._not_yet_removed.discard(container)
            if not _remove(self.api, container):
                self._not_yet_removed.add(container)


def _remove(api: docker.APIClient, container: str) -> bool:
    try:
        api.remove_container(container, v=True, force=True)
    except NotFound:
        return True
    except ERRORS:
        return False
    return True


def sweep(label: str, value: str) -> None:
    """Remove every container and volume with this label, and no other."""
    with suppress(*ERRORS), closing(connect()) as api, ThreadPoolExecutor(8) as threads:
        ours: Any = {"label": f"{label}={value}"}
        for _ in range(20):  # one may still be in the making, or in the middle of its removal
            if not (found := api.containers(all=True, filters=ours)):
                break
            if not all(list(threads.map(lambda container: _remove(api, container["Id"]), found))):
                time.sleep(0.5)
        for volume in api.volumes(filters=ours)["Volumes"] or ():
            with suppress(*ERRORS):
                api.remove_volume(volume["Name"])
