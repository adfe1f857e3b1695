"""The one owner of a machine's seats. Leagues, qualifying games and `pikk check` all get theirs here."""

from collections.abc import Callable, Collection
from pathlib import Path

from protocol.messages import Info
from referee.hosting.cores import Cores, usable_cpus
from referee.hosting.host import Host
from referee.hosting.pool import Booking, SeatPool
from referee.hosting.sources import Source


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
        self.host = Host(folder, owner, bot_memory_mb, upload)
        self.pool = SeatPool(self.host, memory_budget_mb)
        self.cores = Cores(usable_cpus())
        self.bot_memory = self.host.bot_memory
        self.memory_budget = self.pool.budget

    def greet(self, booking: Booking) -> tuple[Info, int]:
        """Start one seat of a bot. Gives its answer to `GET /`, and the bytes that the seat uses."""
        with self.pool.table([booking]) as [group]:
            group.fill(1, None)
            return group.info, group.rest() or 0

    def retire(self, league: str, playing_too: bool = True) -> None:
        self.pool.retire(league, playing_too)

    def keep_only_images(self, wanted: Collection[Source]) -> None:
        self.host.sandbox.keep_only(wanted)

    def sandbox_offer(self) -> str | None:
        return self.host.offer()

    def unsent_log(self, log_name: str) -> bytes:
        return self.host.unsent_log(log_name)

    def write_log(self, log_name: str, output: bytes) -> None:
        self.host.write_log(log_name, output)

    def close(self) -> None:
        self.pool.close()
