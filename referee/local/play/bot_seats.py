"""The bots at a person's table. The person has seat 0."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from protocol.messages import Move
from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.hand import Hand, Turn
from referee.hosting.conditions import Conditions
from referee.hosting.cores import CoreClaim
from referee.hosting.machine import Machine
from referee.hosting.seat_group import Booking, SeatGroup
from referee.league.batch import Entrant
from referee.local.calling import call
from referee.local.contestants import Contestant, greet_all, parse_contestant
from referee.table.address import Address
from referee.table.replies import BotFault, illegal
from referee.validation import MAX_NAME

DEFAULT_BOT = "heuristic"
_LEAGUE = "play"


def parse_seats(bots: Sequence[str], rules: Rules) -> list[Contestant]:
    """For each seat from 1. Too few bots are repeated, so that at a table of four the second is the partner."""
    if len(bots) >= rules.players:
        raise BadInput(
            f"A table of {rules.players} has room for you and {rules.players - 1} more, and you named "
            f"{len(bots)} bots. Name fewer{', or raise --players' if len(bots) < 4 else ''}."
        )
    parsed = [parse_contestant(bot) for bot in bots or [DEFAULT_BOT]]
    return [parsed[index % len(parsed)] for index in range(rules.players - 1)]


def told_apart(names: Sequence[str]) -> list[str]:
    """A name that is taken already gets a number, from 2."""
    given: dict[str, str] = {}
    for name in names:
        options = [name[:MAX_NAME].rstrip(), *(f"{name[: MAX_NAME - 2]}-{number}" for number in (2, 3, 4))]
        free = next(option for option in options if option.casefold() not in given)
        given[free.casefold()] = free
    return [*given.values()]


class BotSeats:
    def __init__(
        self, entrants: list[Entrant], groups: dict[int, SeatGroup], core: CoreClaim, machine: Machine
    ) -> None:
        """`entrants` is by seat from 1. `groups` has the seats of the bots that we host."""
        self.names = [entrant.name for entrant in entrants]
        self._entrants = dict(enumerate(entrants, 1))
        self._groups, self._core, self._machine = groups, core, machine

    def move(self, hand: Hand, turn: Turn, request: bytes, deadline_ms: int) -> tuple[Move | BotFault, float]:
        """The bot's legal move or its fault, and the seconds that it took."""
        seat, question, legal = turn
        # The core is held only while a bot thinks, because a person may think for hours.
        self._core.hold()
        try:
            try:
                reply, seconds = call(self._address(seat), question, request, deadline_ms)
                move = reply[question]
            except BotFault as failure:
                move = failure
            if move in legal:
                return move, seconds
            fault = move if isinstance(move, BotFault) else illegal(hand, turn, move)
            return self._look_into(hand, seat, fault), 0
        finally:
            self._core.release()

    def tell_end(self, seat: int, body: bytes, deadline_ms: int) -> None:
        if self._entrants[seat].info.notify:
            with suppress(BotFault):
                call(self._address(seat), "end", body, deadline_ms)

    def _look_into(self, hand: Hand, seat: int, fault: BotFault) -> BotFault:
        if group := self._groups.get(seat):
            fault = group.look_into(0, fault, self._core).fault
        line = f"[A fault in seat {seat}, hand {hand.number}, move {hand.moves}: {fault.private_detail}]\n"
        self._machine.write_log(self.names[seat - 1], line.encode())
        return fault

    def _address(self, seat: int) -> Address:
        return (
            self._groups[seat].addresses[0] if seat in self._groups else self._entrants[seat].source.address
        )


@contextmanager
def seat_bots(bots: Sequence[Contestant], conditions: Conditions, machine: Machine) -> Iterator[BotSeats]:
    """Each hosted seat gets an instance of its own."""
    distinct = list(dict.fromkeys(bots))
    met = greet_all(distinct, _LEAGUE, conditions, machine)
    named = [replace(bot, name=name) for bot, name in zip(met, told_apart([bot.name for bot in met]))]
    entrants = [named[distinct.index(bot)] for bot in bots]
    hosted = {seat: bot for seat, bot in enumerate(entrants, 1) if bot.source.hosted}
    bookings = [Booking(_LEAGUE, bot.name, bot.source, conditions) for bot in hosted.values()]
    with machine.table(bookings) as (groups, core):
        for group in groups:
            group.start(core, seats=1)
        core.release()
        yield BotSeats(entrants, dict(zip(hosted, groups)), core, machine)
