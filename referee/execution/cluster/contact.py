"""Whether a worker had a network while it played. If it had none, a silent URL bot is not to blame."""

import math

from referee.execution.cluster.broker import HEARTBEAT_SECONDS

_GAP_SECONDS = 1.6 * HEARTBEAT_SECONDS


class Contact:
    """The times at which Redis answered, which it is asked to do once for each heartbeat."""

    def __init__(self) -> None:
        self._answered_at = self._gap_ended_at = -math.inf

    def answered(self, now: float) -> None:
        if now - self._answered_at > _GAP_SECONDS:
            self._gap_ended_at = now
        self._answered_at = now

    def unbroken(self, since: float, until: float, now: float) -> bool | None:
        """None while it is too early to tell, because no answer has come after `until` and none is overdue."""
        if self._answered_at >= until:
            return self._gap_ended_at <= since
        return False if now - self._answered_at > _GAP_SECONDS else None
