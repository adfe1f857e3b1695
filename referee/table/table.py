"""Plays games over HTTP. A table asks one seat at a time, so only one of its bots is ever thinking."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from protocol.messages import LastFault, Question
from referee.game.records import Record
from referee.game.sets import SetGame
from referee.table.breaks import Breaks
from referee.table.connection import Answer, BotConnection
from referee.table.fault_report import FaultReport
from referee.table.replies import BotFault, Reply, illegal
from referee.table.timing import summarise


@dataclass
class Chair:
    """One bot in one seat."""

    connection: BotConnection
    notify: bool = False
    after_fault: Callable[[BotFault], Awaitable[BotFault]] | None = None
    """The host's turn to restart the bot, say more about the fault, or find that the failure was ours."""
    report: Callable[[FaultReport], None] = lambda report: None
    """Takes what only the bot's team and the organiser may read."""


Chairs = Mapping[tuple[str, int], Chair]
"""By bot and seat. A bot that is absent has none."""


async def play_game(dealt: SetGame, chairs: Chairs, breaks: Breaks | None = None) -> tuple[Record, set[str]]:
    """The game's record, and the bots that made at least one valid move in it."""
    game, breaks = dealt.game, breaks or Breaks()
    seated = {seat: chairs[key] for seat, name in enumerate(dealt.seats) if (key := (name, seat)) in chairs}
    times: list[list[float]] = [[] for _ in dealt.seats]
    while game.turn:
        await breaks.take_if_due()
        fault = await _play_until_stopped(dealt, seated, times, breaks)
        if fault and game.turn:
            await _charge(dealt, game.turn[0], game.turn[1], seated[game.turn[0]], fault)

    for seat, chair in seated.items():
        if chair.notify and not game.forfeited[seat % game.rules.sides]:
            with suppress(BotFault):
                await chair.connection.ask("end", dealt.views.end(seat))
    answered = {name for name, seconds in zip(dealt.seats, times) if seconds}
    return dealt.record([summarise(seconds) for seconds in times]), answered


async def _charge(dealt: SetGame, seat: int, question: Question, chair: Chair, fault: BotFault) -> None:
    game = dealt.game
    if chair.after_fault:
        fault = await chair.after_fault(fault)
    place = dealt.id, seat, game.hand.number, game.hand.moves
    request = chair.connection.last_body.decode()
    chair.report(FaultReport(*place, fault.kind, fault.private_detail, question, request))
    game.fault(fault.kind, fault.detail)
    game.last_fault[seat] = LastFault(fault.kind, fault.private_detail)


def _play_until_stopped(
    dealt: SetGame, seated: Mapping[int, Chair], times: list[list[float]], breaks: Breaks
) -> asyncio.Future[BotFault | None]:
    """Until a fault, a break or the end. Each reply leads to the next request, with no task switch between."""
    stopped: asyncio.Future[BotFault | None] = asyncio.get_running_loop().create_future()
    game = dealt.game
    advance, request = game.advance, dealt.views.request
    post = {seat: chair.connection.post for seat, chair in seated.items()}
    turn: Any = game.turn

    def on_answer(answer: Answer, seconds: float) -> None:
        nonlocal turn
        try:
            move: Any = answer[turn[1]] if isinstance(answer, Reply) else answer
            if move in turn[2]:
                times[turn[0]].append(seconds)
                if (turn := advance(move)) and not breaks.due:
                    post[turn[0]](turn[1], request(turn), on_answer)
                else:
                    stopped.set_result(None)
            elif isinstance(move, BotFault):
                stopped.set_result(move)
            elif isinstance(move, Exception):
                stopped.set_exception(move)
            else:
                stopped.set_result(illegal(game.hand, turn, move))
        except Exception as error:
            # The event loop would only log it, and the game would wait for ever.
            if not stopped.done():
                stopped.set_exception(error)

    post[turn[0]](turn[1], request(turn), on_answer)
    return stopped
