"""One bot, ready for each seat of a table. Each seat has its own instance, so that partners share nothing."""

import asyncio
from collections.abc import Callable, Collection, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from msgspec import Struct

from protocol.messages import Info
from referee.errors import BotDown
from referee.hosting.conditions import Conditions
from referee.hosting.cores import CoreClaim
from referee.hosting.instance import Instance, Sandboxed
from referee.hosting.sources import Source
from referee.table.address import Address
from referee.table.clock import run
from referee.table.greeting import greet, practise
from referee.table.replies import BotFault

# Seats start one after another, since they share a core. But a bot that is slow to start may only be
# waiting, so the next seat waits no longer than this.
_STAGGER_SECONDS = 1.0
_LOOK_FOR_WRONG_PORT_AFTER = (2, 6, 15)  # seconds without using the CPU
_DEBUG_STARTUP_SECONDS = 24 * 3600

Value = TypeVar("Value")


class Booking(Struct, frozen=True):
    """A group serves only the booking that it was started for: two leagues may have the same deals."""

    league: str
    log_name: str
    source: Source
    conditions: Conditions

    @property
    def seats(self) -> int:
        return 1 if self.conditions.trial else self.conditions.rules.players


class Launcher(Protocol):
    def prepare(self, source: Source) -> None:
        """Do the slow work that needs no core, such as loading an image."""

    def launch(self, booking: Booking, cpu: int | None) -> Instance: ...


class Inquiry(Struct, frozen=True):
    """What came of looking into a seat's fault."""

    fault: BotFault
    address: Address
    output: bytes
    """What the seat printed up to the fault."""
    restarted: bool = False


class SeatGroup:
    info: Info

    def __init__(self, booking: Booking, launcher: Launcher) -> None:
        self.booking = booking
        self.instances: dict[int, Instance] = {}
        self.awake = False
        self.seat_bytes = 0
        """What each seat used when the group was last put to rest."""
        self._launcher = launcher
        self._deals_seen: set[Hashable] = set()
        self._start_failed = self._was_silent = False

    @property
    def sound(self) -> bool:
        return bool(self.instances) and not (self._start_failed or self._was_silent)

    @property
    def addresses(self) -> list[Address]:
        return [self.instances[seat].address for seat in sorted(self.instances)]

    def start(self, core: CoreClaim, deals: Iterable[Hashable] = (), seats: int | None = None) -> None:
        """Wake its seats on the table's core, and start those that are missing or dead.

        If it has seen one of `deals` before, as when a record was lost, all its seats start afresh.
        """
        wanted = range(seats or self.booking.seats)
        if not self._deals_seen.isdisjoint(deals):
            self.stop()
        if len(self.instances) < len(wanted) and self.booking.source.contained:
            core.release()
            self._launcher.prepare(self.booking.source)
        core.hold()
        alive = self.wake(core.cpu)
        if missing := [seat for seat in wanted if seat not in alive]:
            self._start(missing, core)

    def note_set(self, deal: Hashable, silent: bool) -> None:
        """It has played this deal. If it was `silent`, it gave no valid reply in the whole set."""
        self._deals_seen.add(deal)
        self._was_silent |= silent

    def look_into(self, seat: int, fault: BotFault, core: CoreClaim) -> Inquiry:
        """Restart the seat if it has died or hung. Raises RefereeFailure if the fault was not the bot's."""
        instance = self.instances[seat]
        instance.check_host()
        if not fault.lifeless or run(_answers(instance.address, lambda: _check_alive(instance))):
            return Inquiry(fault, instance.address, instance.output.at_fault(fault.kind == "http_error"))
        output = instance.output.at_fault(expected=False)
        if ending := instance.ending():
            fault = BotFault(fault.kind, f"the bot {ending}; see its log")
        instance.check_host()
        if restarted := not self._start_failed:
            try:
                self._start([seat], core)
            except BotDown:
                _favour([self.instances[seat]], False)
        return Inquiry(fault, self.instances[seat].address, output, restarted)

    def wake(self, cpu: int | None) -> set[int]:
        """Gives the seats that are alive."""
        self.awake = True
        alive = self._each(lambda instance: instance.wake(cpu))
        return {seat for seat, lives in zip(self.instances, alive) if lives}

    def rest(self) -> bool:
        """Set it aside between matches, and measure it. False if it must be stopped."""
        used = self._each(lambda instance: instance.rest())
        self.awake, self.seat_bytes = False, sum(filter(None, used)) // max(1, len(used))
        return None not in used

    def stop(self) -> None:
        self._each(lambda instance: instance.stop())
        self.instances.clear()
        self._deals_seen.clear()

    def _each(self, action: Callable[[Instance], Value]) -> list[Value]:
        """On all seats at once, because each call to Docker takes its time."""
        with ThreadPoolExecutor(4) as threads:
            return list(threads.map(action, self.instances.values()))

    def _start(self, seats: list[int], core: CoreClaim) -> None:
        self._start_failed = True
        run(self._start_in_turn(seats, core))
        self._start_failed = False
        core.give_way()

    async def _start_in_turn(self, seats: list[int], core: CoreClaim) -> None:
        starting: dict[asyncio.Task[None], Instance] = {}
        idle_seconds = 0
        try:
            while seats or starting:
                core.check()
                if seats and not (starting and self.booking.source.debug):  # they would share the terminal
                    instance = self._launch(seats.pop(0), core.cpu)
                    starting[asyncio.create_task(self._warm_up(instance))] = instance
                done, _ = await asyncio.wait(
                    starting, timeout=_STAGGER_SECONDS, return_when="FIRST_COMPLETED"
                )
                for task in done:
                    task.result()
                    _favour([starting.pop(task)], False)
                idle = self.booking.conditions.trial and not done and await _all_idle(starting.values())
                _share_core(core, starting.values(), needed=not idle)
                idle_seconds = idle_seconds + 1 if idle else 0
                if idle_seconds in _LOOK_FOR_WRONG_PORT_AFTER:
                    await _refuse_wrong_port(instance)
        finally:
            for task in starting:
                task.cancel()
            await asyncio.gather(*starting, return_exceptions=True)

    def _launch(self, seat: int, cpu: int | None) -> Instance:
        if old := self.instances.get(seat):
            old.stop()
        self.instances[seat] = self._launcher.launch(self.booking, cpu)
        return self.instances[seat]

    async def _warm_up(self, instance: Instance) -> None:
        conditions = self.booking.conditions
        debug = self.booking.source.debug
        patience = _DEBUG_STARTUP_SECONDS if debug else conditions.startup_seconds
        try:
            self.info = await greet(instance.address, patience, lambda: _check_alive(instance))
        except BotDown as down:
            raise _explained(instance, str(down)) from None
        rules = conditions.rules_for(self.info)
        if not debug:  # a breakpoint should stop in a real game
            await practise(instance.address, rules, conditions.deadline_ms, patience)


def _check_alive(instance: Instance) -> None:
    if ending := instance.ending():
        raise BotDown(f"{ending} before it answered GET /")


def _explained(instance: Instance, trouble: str) -> BotDown:
    instance.check_host()
    return BotDown("; ".join(filter(None, [trouble, instance.advice()])))


async def _answers(address: Address, check_alive: Callable[[], None] = lambda: None) -> bool:
    try:
        await greet(address, 1, check_alive)
    except BotDown:
        return False
    return True


def _favour(instances: Iterable[Instance], favoured: bool) -> None:
    for instance in instances:
        if isinstance(instance, Sandboxed):
            instance.favour(favoured)


def _share_core(core: CoreClaim, starting: Collection[Instance], needed: bool) -> None:
    """Waiting for the core blocks the event loop on purpose: that stops the count of the time to start."""
    if not needed or core.turn_is_over():
        _favour(starting, False)
        core.release()
    if needed:
        core.hold()
        _favour(starting, True)


async def _all_idle(instances: Collection[Instance]) -> bool:
    for instance in instances:
        if not isinstance(instance, Sandboxed) or await asyncio.to_thread(instance.is_busy):
            return False
    return True


async def _refuse_wrong_port(instance: Instance) -> None:
    """Another open port alone proves nothing: it may belong to a program that the bot starts first."""
    for address in instance.wrong_addresses() if isinstance(instance, Sandboxed) else ():
        if await _answers(address):
            raise _explained(instance, "answers GET / on the wrong port")
