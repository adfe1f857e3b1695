"""Plays games over HTTP. A table asks one seat at a time, so only one of its bots is ever thinking."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from referee.game.illegal import why_illegal
from referee.game.records import Record
from referee.game.sets import SetGame
from referee.table.connection import Answer, BotConnection
from referee.table.replies import BotFault, Reply
from referee.table.timing import summarise


@dataclass
class Chair:
    """One bot in one seat."""

    line: BotConnection
    notify: bool = False
    after_fault: Callable[[BotFault], Awaitable[BotFault]] | None = None
    """The host's turn to restart the bot, say more about the fault, or find that the failure was ours."""


Chairs = Mapping[tuple[str, int], Chair]
"""By bot and seat. A bot that is absent has none."""


async def play_game(dealt: SetGame, chairs: Chairs) -> tuple[Record, set[str]]:
    """The game's record, and the bots that made at least one valid move in it."""
    game = dealt.game
    seated = {seat: chairs[key] for seat, name in enumerate(dealt.seats) if (key := (name, seat)) in chairs}
    times: list[list[float]] = [[] for _ in dealt.seats]
    while game.turn:
        fault = await _play_until_fault(dealt, seated, times)
        if fault and game.turn:
            if after_fault := seated[game.turn[0]].after_fault:
                fault = await after_fault(fault)
            game.fault(fault.kind, fault.detail)

    for seat, chair in seated.items():
        if chair.notify and not game.forfeited[seat % game.rules.sides]:
            with suppress(BotFault):
                await chair.line.ask("end", dealt.views.end(seat))
    answered = {name for name, seconds in zip(dealt.seats, times) if seconds}
    return dealt.record([summarise(seconds) for seconds in times]), answered


def _play_until_fault(
    dealt: SetGame, seated: Mapping[int, Chair], times: list[list[float]]
) -> asyncio.Future[BotFault | None]:
    """Each reply leads to the next request, with no task switch in between."""
    stopped: asyncio.Future[BotFault | None] = asyncio.get_running_loop().create_future()
    game = dealt.game
    advance, request = game.advance, dealt.views.request
    post = {seat: chair.line.post for seat, chair in seated.items()}
    turn: Any = game.turn

    def on_answer(answer: Answer, seconds: float) -> None:
        nonlocal turn
        try:
            move: Any = answer[turn[1]] if isinstance(answer, Reply) else answer
            if move in turn[2]:
                times[turn[0]].append(seconds)
                if turn := advance(move):
                    post[turn[0]](turn[1], request(turn), on_answer)
                else:
                    stopped.set_result(None)
            elif isinstance(move, BotFault):
                stopped.set_result(move)
            elif isinstance(move, Exception):
                stopped.set_exception(move)
            else:
                stopped.set_result(BotFault("illegal", why_illegal(game.hand, turn, move)))
        except Exception as error:
            # The event loop would only log it, and the game would wait for ever.
            if not stopped.done():
                stopped.set_exception(error)

    post[turn[0]](turn[1], request(turn), on_answer)
    return stopped
