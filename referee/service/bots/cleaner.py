"""Removes the uploads and the engine's images that no version needs any more."""

import logging
import math
import time

from referee.hosting.machine import Machine
from referee.service.bots.platform import platform_or_reason
from referee.service.bots.retention import free_uploads, wanted_sources
from referee.service.site import Site

log = logging.getLogger(__name__)

_SOONEST_SECONDS = 2
_LATEST_SECONDS = 60
"""An image stays while a container uses it, so it is tried again even if nothing has changed."""


class Cleaner:
    def __init__(self, site: Site, machine: Machine) -> None:
        self._site = site
        self._machine = machine
        self._changed = False
        self._cleaned_at = -math.inf
        self._reason: str | None = None
        site.listeners.append(self._on_change)

    def clean(self) -> None:
        now = time.monotonic()
        if now - self._cleaned_at < (_SOONEST_SECONDS if self._changed else _LATEST_SECONDS):
            return
        self._changed, self._cleaned_at = False, now
        free_uploads(self._site)
        _, reason = platform_or_reason()
        if reason and reason != self._reason:
            log.warning(reason)
        self._reason = reason
        if not reason:
            # The sandbox's first use also removes what a crashed run of this site left.
            self._machine.keep_only_images(wanted_sources(self._site))

    def _on_change(self) -> None:
        self._changed = True
