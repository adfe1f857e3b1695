"""Removes the uploads and Docker images that no version needs any more."""

import logging
import math
import time
from collections.abc import Callable

from referee.hosting.machine import Machine
from referee.service.bots import platform
from referee.service.bots.retention import (
    erase_logs,
    free_uploads,
    set_aside_unknown_logs,
    unknown_uploads,
    wanted_sources,
)
from referee.service.site import Site

log = logging.getLogger(__name__)

SOONEST_SECONDS = 2
LATEST_SECONDS = 60
"""Docker keeps an image while a container uses it, so cleaning is repeated even if nothing has changed."""


class Cleaner:
    def __init__(self, site: Site, machine: Machine, clock: Callable[[], float] = time.monotonic) -> None:
        self._site = site
        self._machine = machine
        self._clock = clock
        self._changed = False
        self._cleaned_at = -math.inf
        self._reason: str | None = None
        site.listeners.append(self._on_change)
        set_aside_unknown_logs(site)
        if unknown := unknown_uploads(site):
            log.warning(
                "The database does not know %d of the files in uploads/, which are left as they are. "
                "It may be older than they are, or another site's.",
                len(unknown),
            )

    def clean(self) -> None:
        now = self._clock()
        if now - self._cleaned_at < (SOONEST_SECONDS if self._changed else LATEST_SECONDS):
            return
        self._changed, self._cleaned_at = False, now
        free_uploads(self._site)
        erase_logs(self._site)
        _, reason = platform.platform_or_reason()
        if reason and reason != self._reason:
            log.warning(reason)
        self._reason = reason
        if not reason:
            # An image can always be loaded again from its upload, so the database's word is enough here.
            self._machine.keep_only_images(wanted_sources(self._site))

    def _on_change(self) -> None:
        self._changed = True
