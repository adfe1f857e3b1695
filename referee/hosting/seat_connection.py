"""The connection to a seat, with the CPU priority that its kind of seat gets."""

from referee.table.address import Address
from referee.table.clock import Clock
from referee.table.connection import BotConnection


def connect_to_seat(address: Address, clock: Clock) -> BotConnection:
    if not address.container:
        return BotConnection(address, clock)
    from referee.hosting.containers.priority import ContainerPriority  # Docker's library is slow to import

    return BotConnection(address, clock, lambda container: ContainerPriority(container, clock))
