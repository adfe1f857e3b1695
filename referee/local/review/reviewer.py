"""A bot that is asked what moves are worth. Its replies are checked like any other bot's."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from protocol.messages import Question
from protocol.review import MoveValue, ReviewReply, ReviewRequest
from protocol.rules import Rules
from referee.errors import BotDown
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine, Table
from referee.hosting.remote import greet_url
from referee.hosting.seat_group import Booking
from referee.league.settings import DEFAULT_DEADLINE_MS
from referee.local.calling import call
from referee.local.contestants import Contestant
from referee.table.address import Address
from referee.table.replies import BotFault, decode

DEADLINE_MS = 20_000

Query = tuple[Question, ReviewRequest]


class Reviewer:
    """It is started when it is first asked, and again if it has died."""

    def __init__(self, bot: Contestant, machine: Machine, startup_seconds: float, instances: int = 1) -> None:
        self.name, self._source, self._machine = bot.name, bot.source, machine
        self._conditions = Conditions(Rules(), DEFAULT_DEADLINE_MS, startup_seconds, trial=True)
        # Containers would all share one core.
        self._instances = 1 if bot.source.contained else instances
        self._table: Table | None = None
        self._held = ExitStack()
        self._starting = threading.Lock()

    def values(self, queries: Sequence[Query]) -> Iterator[list[MoveValue]]:
        """The answers, in order. Each instance works on one query at a time."""
        if not queries:
            return
        idle: SimpleQueue[Address] = SimpleQueue()
        for address in (addresses := self._start(queries[0][1].decision.rules.players)):
            idle.put(address)

        def ask(query: Query) -> list[MoveValue]:
            address = idle.get()
            try:
                return self._ask(address, *query)
            finally:
                idle.put(address)

        threads = ThreadPoolExecutor(len(addresses))
        try:
            yield from threads.map(ask, queries)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        self._held.close()

    def _start(self, players: int) -> list[Address]:
        try:
            if self._source.hosted:
                with self._starting:
                    booking = Booking("review", "reviewer", self._source, self._conditions)
                    self._table = self._table or self._held.enter_context(self._machine.table([booking]))
                    [group], core = self._table
                    try:
                        group.start(core, seats=self._instances)
                    finally:
                        core.release()
                    info, addresses = group.info, group.addresses
            else:
                info, addresses = greet_url(self._source, self._conditions), [self._source.address]
            Conditions(Rules(players=players), DEADLINE_MS).rules_for(info)
        except BotDown as down:
            raise BotDown(f"The reviewer {self.name} {str(down).rstrip('.')}.") from None
        return addresses

    def _ask(self, address: Address, question: Question, request: ReviewRequest) -> list[MoveValue]:
        url = urlsplit(address.url)
        address = replace(address, url=url._replace(path=f"{url.path.rstrip('/')}/review").geturl())
        try:
            reply, _ = call(address, question, msgspec.json.encode(request), DEADLINE_MS)
            values = msgspec.convert(decode("review-reply", reply.body), ReviewReply).values
            if len(values) != len(request.moves):
                raise BotFault("malformed", f"it gave {len(values)} values for {len(request.moves)} moves")
        except BotFault as fault:
            raise BotDown(
                f"The reviewer {self.name} failed at POST /review/{question}: {fault.private_detail}. "
                "A reviewer must offer that part of the protocol, as search does."
            ) from None
        return values
