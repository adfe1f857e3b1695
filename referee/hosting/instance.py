"""What a seat group needs of a running bot, however it is run."""

from typing import Protocol, runtime_checkable

from referee.errors import RefereeFailure
from referee.hosting.seat_output import SeatOutput
from referee.table.address import Address

MB = 1024 * 1024
SIDECAR_BYTES = 8 * MB


class StartRefused(RefereeFailure):
    """The engine works, but will not run this image. That is the bot's fault only if it has never run."""


class Instance(Protocol):
    address: Address
    output: SeatOutput

    def ending(self) -> str | None:
        """How it ended, as in "exited with status 1", or None while it runs."""

    def advice(self) -> str:
        """What its author should know when it fails, or nothing. This may be private."""

    def check_host(self) -> None:
        """Before the bot is blamed: raise RefereeFailure if what it runs on has failed."""

    def rest(self) -> int | None:
        """Set it aside between matches. Gives the bytes that it then uses, or None if it must be stopped."""

    def wake(self, cpu: int | None) -> bool:
        """Ready it for a table on this CPU. False if it must be replaced."""

    def stop(self) -> None: ...


@runtime_checkable
class Sandboxed(Protocol):
    """What more can be done with an instance in a container."""

    def favour(self, favoured: bool) -> None:
        """While it starts, it is favoured: it gets the CPU before the seats that only wait for their move."""

    def is_busy(self) -> bool:
        """Whether it has used the CPU since this was last asked."""

    def wrong_addresses(self) -> list[Address]:
        """Where it listens, unless it also listens where it should."""
