"""Whether a bot can be called now. `docs/protocol.md` gives these rules under "A bot that goes down"."""

from dataclasses import dataclass
from enum import Enum, auto

CHECK_SECONDS = 30.0
"""How long a bot that went missing has to answer `GET /`."""
RETRY_SECONDS = 1.0
"""The same, for a bot that is known to be down."""
DOWN_SECONDS = 30.0
"""The wait before a bot that is down is tried again."""
STRIKES = 3
"""A hosted bot that fails this often in a row is absent for the run, because each try costs a table much time."""


class State(Enum):
    PRESENT = auto()
    MISSING = auto()
    """It was silent for a whole set, or did not start. That may have been bad luck, so it gets a check."""
    CHECKING = auto()
    DOWN = auto()
    """It failed its check."""
    RETRYING = auto()
    ABSENT = auto()
    """It forfeits all its remaining games."""
    UNPLAYABLE = auto()
    """The referee cannot start it, which is not the bot's fault. Its games wait."""


class Event(Enum):
    FELL_SILENT = auto()
    DID_NOT_ANSWER = auto()
    ASKED = auto()
    """A batch was sent that begins by asking it `GET /`."""
    ANSWERED = auto()
    NOT_REACHED = auto()
    """That batch ended before anything was learned."""
    STRUCK_OUT = auto()
    BROKEN = auto()
    REPAIRED = auto()


_IN_PLAY = State.PRESENT, State.MISSING, State.CHECKING, State.DOWN, State.RETRYING

TRANSITIONS: dict[tuple[State, Event], State] = {
    (State.PRESENT, Event.FELL_SILENT): State.MISSING,
    (State.PRESENT, Event.DID_NOT_ANSWER): State.MISSING,
    (State.MISSING, Event.ASKED): State.CHECKING,
    (State.CHECKING, Event.ANSWERED): State.PRESENT,
    (State.CHECKING, Event.DID_NOT_ANSWER): State.DOWN,
    (State.CHECKING, Event.NOT_REACHED): State.MISSING,
    (State.DOWN, Event.ASKED): State.RETRYING,
    (State.RETRYING, Event.ANSWERED): State.PRESENT,
    (State.RETRYING, Event.DID_NOT_ANSWER): State.DOWN,
    (State.RETRYING, Event.NOT_REACHED): State.DOWN,
    (State.UNPLAYABLE, Event.REPAIRED): State.PRESENT,
    **{(state, Event.STRUCK_OUT): State.ABSENT for state in _IN_PLAY},
    **{(state, Event.BROKEN): State.UNPLAYABLE for state in _IN_PLAY},
}
"""An event that is not listed for a state changes nothing."""


@dataclass
class Availability:
    hosted: bool
    state: State = State.PRESENT
    reason: str = ""
    """Why it is absent or unplayable. This may quote the bot, so it is private."""
    _strikes: int = 0
    _retry_at: float = 0

    def on(self, event: Event) -> None:
        self.state = TRANSITIONS.get((self.state, event), self.state)

    def ready(self, now: float) -> bool:
        """Whether a batch may call it now."""
        return self.state in (State.PRESENT, State.MISSING) or (
            self.state is State.DOWN and now >= self._retry_at
        )

    @property
    def patience(self) -> float | None:
        """The seconds that it has to answer `GET /` before it plays again, if it must."""
        return {State.MISSING: CHECK_SECONDS, State.DOWN: RETRY_SECONDS}.get(self.state)

    def did_not_answer(self, now: float) -> None:
        self.on(Event.DID_NOT_ANSWER)
        self._retry_at = now + DOWN_SECONDS

    def played_well(self) -> None:
        self._strikes = 0

    def strike(self, trouble: str) -> None:
        """`trouble` completes "The bot ...". A bot at a URL is never given up, because trying it costs little."""
        self._strikes += self.hosted
        if self._strikes >= STRIKES and self.state in _IN_PLAY:
            self.on(Event.STRUCK_OUT)
            self.reason = (
                f"The bot failed {STRIKES} times in a row, so it forfeits its remaining games. "
                f"The last time, it {trouble.rstrip('.')}."
            )

    def broken(self, reason: str) -> None:
        if self.state in _IN_PLAY:
            self.on(Event.BROKEN)
            self.reason = reason
