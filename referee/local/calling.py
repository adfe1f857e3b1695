"""One call to a bot, for a caller that has no event loop."""

from referee.hosting.seat_connection import connect_to_seat
from referee.table.address import Address
from referee.table.clock import Clock, run
from referee.table.replies import Reply


def call(address: Address, endpoint: str, body: bytes, deadline_ms: int) -> tuple[Reply, float]:
    """The reply, and the seconds that it took. Raises `BotFault`."""

    async def ask() -> tuple[Reply, float]:
        with Clock(deadline_ms) as clock:
            try:
                return await connect_to_seat(address, clock).ask(endpoint, body)
            finally:
                await clock.settle()

    return run(ask())
