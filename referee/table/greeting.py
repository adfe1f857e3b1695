"""`GET /`, and the practice moves that a new instance gets off the clock."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from secrets import token_hex

from protocol.messages import Info
from protocol.rules import Rules
from referee.errors import BotDown
from referee.game.deals import hash_of
from referee.game.game import default_move
from referee.game.records import Origin
from referee.game.sets import SetGame
from referee.table.address import Address
from referee.table.clock import Clock, patiently
from referee.table.connection import BotConnection
from referee.table.replies import BotFault, decode

STARTUP_SECONDS = 30.0


async def greet(address: Address, patience: float, check_alive: Callable[[], None] = lambda: None) -> Info:
    """Poll `GET /` until the bot answers. `check_alive` may raise to end the wait early."""
    began = time.monotonic()
    cause = "the request was accepted but not answered"

    async def poll(connection: BotConnection) -> Info:
        nonlocal cause
        while True:
            check_alive()
            try:
                return _read_info((await connection.ask(""))[0].body)
            except BotFault as fault:
                cause = fault.private_detail
            await asyncio.sleep(min(0.25, 0.005 + (time.monotonic() - began) / 20))

    with Clock(int(patience * 1000) + 1000) as clock, suppress(TimeoutError):
        return await patiently(poll(BotConnection(address, clock)), patience)
    raise BotDown(f"did not answer GET / within {patience:g} s ({cause})")


def _read_info(body: bytes) -> Info:
    try:
        info = decode("info", body)
    except BotFault as fault:
        raise BotDown(
            f'must answer GET / with JSON such as {{"protocol": 1}}, but {fault.private_detail}'
        ) from None
    players = tuple(dict.fromkeys(map(int, info.get("players", [4]))))
    concurrency = int(min(info.get("concurrency", 1), 1_000_000))
    return Info(1, info.get("name"), players, concurrency, info.get("notify", False))


def practice_game(rules: Rules, deadline_ms: int) -> SetGame:
    """A game whose deals belong to no league."""
    seed = token_hex(32)
    return SetGame(seed, Origin(hash_of(seed), ("a", "b", "c")[: rules.sides], 1, 0, 1), rules, deadline_ms)


async def practise(address: Address, rules: Rules, deadline_ms: int, patience: float) -> None:
    """One bid and one play, so that lazy loading is over before the clock starts. The replies do not matter."""
    practice = practice_game(rules, deadline_ms)
    with Clock(int(patience * 1000)) as clock:
        connection = BotConnection(address, clock)
        for question in ("bid", "play"):
            while (turn := practice.game.turn) and turn[1] != question:
                practice.game.advance(default_move(turn))
            assert turn is not None
            try:
                await patiently(connection.ask(question, practice.views.request(turn)), patience)
            except TimeoutError:
                return
            except BotFault:
                continue
