"""What the site's Docker engine can run, and the images on it. Docker's library is slow to import."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache

from referee.errors import Conflict, RefereeFailure
from referee.hosting.kit_files import runtime_packages

_REMEMBER_SECONDS = 5


def architecture() -> str:
    """As in "amd64". Without an engine, this refuses with the reason."""
    from referee.hosting.containers import engine

    try:
        return engine.architecture()
    except RefereeFailure as failure:
        raise Conflict(
            f"This site cannot take containers or Python source, because on its server {failure}"
        ) from None


def platform_or_reason() -> tuple[str | None, str | None]:
    """A few seconds old at most, because pages ask often."""
    return _platform_or_reason(time.monotonic() // _REMEMBER_SECONDS)


@lru_cache(maxsize=1)
def _platform_or_reason(_period: float) -> tuple[str | None, str | None]:
    try:
        return f"linux/{architecture()}", None
    except Conflict as refusal:
        return None, str(refusal)


def host_image(reference: str) -> str | None:
    """The id of an image on the engine, for the organiser alone. Nothing is pulled."""
    import docker

    from referee.hosting.containers import engine

    if not re.fullmatch(r"\w[\w.:/@-]{0,400}", reference, re.ASCII) or ".." in reference:
        return None
    with engine.our_failure(f"it looked for {reference}"), closing(engine.connect()) as api:
        try:
            return str(api.inspect_image(reference)["Id"])
        except docker.errors.APIError:
            return None


def saved(image_id: str) -> Iterator[bytes]:
    """What `docker save` would write."""
    from referee.hosting.containers import engine

    with engine.our_failure("it saved the image"), closing(engine.connect(600)) as api:
        yield from api.get_image(image_id)


@lru_cache(maxsize=8)
def packages_of(runtime_image: str) -> dict[str, str] | None:
    """What Python source can import on the organiser's runtime, or with no name on ours. None if it will not say."""
    if not runtime_image:
        return runtime_packages()
    from referee.hosting.containers.runtime import packages_in_image

    return packages_in_image(runtime_image)
