"""The one owner of a machine's seats. Leagues, qualifying games and `pikk check` all get theirs here."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from protocol.messages import Info
from referee.errors import RefereeFailure
from referee.hosting.core_locks import lock_folder
from referee.hosting.cores import CoreClaim, Cores, usable_cpus
from referee.hosting.instance import MB, Instance
from referee.hosting.log import Logs
from referee.hosting.memory import default_budget
from referee.hosting.pool import SeatPool
from referee.hosting.process import LocalProcess
from referee.hosting.reaper import Reaper
from referee.hosting.seat_group import Booking, SeatGroup
from referee.hosting.seat_output import SeatOutput
from referee.hosting.sources import Source
from referee.table.fault_report import FaultReport

if TYPE_CHECKING:
    from referee.hosting.containers.sandbox import Sandbox


class Table(NamedTuple):
    groups: list[SeatGroup]
    """One for each booking, with its memory set aside."""
    core: CoreClaim
    """Taken when the first group starts on it."""


class Machine:
    def __init__(
        self,
        folder: Path,
        owner: str,
        bot_memory_mb: int,
        memory_budget_mb: int | None = None,
        upload: Callable[[str], Path] | None = None,
    ) -> None:
        """`owner` labels the containers. `upload` gives the file of an upload, by default from `folder`."""
        self.bot_memory = bot_memory_mb * MB
        self.memory_budget = memory_budget_mb * MB if memory_budget_mb else default_budget()
        self._logs = Logs(folder / "logs")
        self._launcher = _Launcher(
            owner, self.bot_memory, upload or (folder / "uploads").joinpath, self._logs
        )
        self._cores = Cores(usable_cpus(), lock_folder())
        self._pool = SeatPool(
            self.memory_budget, self.bot_memory, lambda booking: SeatGroup(booking, self._launcher)
        )

    @contextmanager
    def table(self, bookings: Sequence[Booking], check: Callable[[], None] = lambda: None) -> Iterator[Table]:
        """A table for these hosted bots. `check` may raise to end any wait for memory, a core or a seat."""

        def move_seats() -> None:
            for group in groups:
                group.wake(core.cpu)

        trial = any(booking.conditions.trial for booking in bookings)
        pinned = any(booking.source.contained for booking in bookings)
        with (
            self._pool.lend(bookings, check) as groups,
            closing(
                CoreClaim(self._cores, trial=trial, pinned=pinned, check=check, moved=move_seats)
            ) as core,
        ):
            yield Table(groups, core)

    def greet(self, booking: Booking) -> tuple[Info, int]:
        """Start one seat of a bot. Gives its answer to `GET /`, and the bytes that the seat uses."""
        with self.table([booking]) as ([group], core):
            group.start(core, seats=1)
            core.release()
            group.rest()
            return group.info, group.seat_bytes

    def retire(self, league: str, playing_too: bool = True) -> None:
        """Stop the seats of a league that is over."""
        self._pool.retire(league, playing_too)

    def keep_only_images(self, wanted: Collection[Source]) -> None:
        self._launcher.sandbox().keep_only(wanted)

    def sandbox_offer(self) -> str | None:
        """What a container gets here, in words that are equal on machines that treat it equally."""
        from referee.hosting.containers import engine

        with suppress(RefereeFailure):
            return f"linux/{engine.architecture()} with {self.bot_memory // MB} MB"
        return None

    def unsent_log(self, log_name: str) -> bytes:
        return self._logs.named(log_name).take_unsent()

    def write_log(self, log_name: str, output: bytes) -> None:
        log = self._logs.named(log_name)
        log.receive(output)
        log.flush()

    def report_fault(self, log_name: str, report: FaultReport) -> None:
        log = self._logs.named(log_name)
        log.report(report)
        log.flush()

    def close(self) -> None:
        """End every instance."""
        self._pool.close()
        self._launcher.close()
        self._logs.flush()


class _Launcher:
    """Starts single instances, as processes or in the sandbox."""

    def __init__(self, owner: str, bot_memory: int, upload: Callable[[str], Path], logs: Logs) -> None:
        self._owner, self._bot_memory, self._upload, self._logs = owner, bot_memory, upload, logs
        self._reaper = Reaper()
        self._sandbox: Sandbox | None = None
        self._opening = threading.Lock()

    def sandbox(self) -> "Sandbox":
        from referee.hosting.containers.sandbox import Sandbox  # Docker's library is slow to import

        with self._opening:
            self._sandbox = self._sandbox or Sandbox(
                self._owner, self._reaper, self._bot_memory, self._upload
            )
            return self._sandbox

    def prepare(self, source: Source) -> None:
        self.sandbox().profile(source)

    def launch(self, booking: Booking, cpu: int | None) -> Instance:
        source, output = booking.source, SeatOutput(self._logs.named(booking.log_name))
        instance: Instance = (
            self.sandbox().launch(source, output, cpu)
            if source.contained
            else LocalProcess(source, output, self._reaper)
        )
        instance.address = structs.replace(instance.address, untimed=source.debug)
        return instance

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self._reaper.close()
