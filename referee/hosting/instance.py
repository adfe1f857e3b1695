"""What the pool needs of a running bot, however it is run."""

from typing import Protocol

from referee.table.address import Address


class Instance(Protocol):
    address: Address

    def ending(self) -> str | None:
        """How it ended, as in "exited with status 1", or None while it runs."""

    def advice(self) -> str:
        """What its author should know when it does not answer, or nothing. This may be private."""

    def memory(self) -> int:
        """Bytes in use."""

    def stop(self) -> None: ...
