"""The steps of a trial, for a bot that is up. It has one seat, and the referee plays the others."""

import statistics
from collections.abc import AsyncIterator, Sequence
from typing import Literal

from msgspec import Struct

from protocol.messages import FaultKind, Info, Move, Question
from protocol.rules import Rules
from referee.conformance.positions import Position, Situation, blind_nil, situations
from referee.game.game import default_move
from referee.game.sets import SetGame
from referee.table.breaks import Breaks
from referee.table.connection import BotConnection
from referee.table.greeting import practice_game
from referee.table.replies import BotFault, illegal

_CLOSE_TO_DEADLINE = 0.8
_SECOND_TRIES = 3
"""In a whole trial. One late reply may be the machine's doing, but many are the bot's."""


class Step(Struct):
    title: str
    problem: str | None = None
    request: tuple[Question | Literal["end"], bytes] | None = None
    """The one that the bot failed on."""
    warning: str | None = None
    """Worth putting right, but the bot can play as it is."""
    fault: FaultKind | None = None
    place: tuple[int, int] | None = None
    """The number of the hand, and of the move, that the bot failed on."""
    cause: str = ""
    """The fault alone, without where it came."""
    about_pace: bool = False


class Examiner:
    def __init__(
        self, connection: BotConnection, breaks: Breaks, deadline_ms: int, seconds: list[float]
    ) -> None:
        """The time of each valid reply is added to `seconds`."""
        self._connection = connection
        self._breaks = breaks
        self._second_tries = _SECOND_TRIES
        self._deadline_ms = deadline_ms
        self._seconds = seconds

    async def steps(self, info: Info) -> AsyncIterator[Step]:
        sizes = sorted({*info.players}, reverse=True)
        for players in sizes:
            dealt = practice_game(Rules(players, max_hands=1), self._deadline_ms)
            yield await self._play(dealt)
            if info.notify and dealt.game.result:
                yield await self._notify(dealt)
            for situation in situations(players, self._deadline_ms):
                yield await self._pose(situation, players)
        # Last, so that a bot which dies of a path that it does not know has done all that it must.
        for players in sizes:
            step = await self._pose(blind_nil(players, self._deadline_ms), players)
            if step.problem:
                step.problem, step.warning = None, f"{step.problem} Only a league with blind nil asks this."
            yield step
            if step.fault:
                break

    async def _play(self, dealt: SetGame) -> Step:
        game = dealt.game
        step = Step(f"It plays a hand with {game.rules.players} players")
        while turn := game.turn:
            if turn[0]:
                game.advance(default_move(turn))
            elif (
                move := await self._ask(step, Position(game.hand, turn, dealt.views.request(turn)))
            ) is None:
                break
            else:
                game.advance(move)
        return step

    async def _notify(self, dealt: SetGame) -> Step:
        step, body = Step(f"It takes /end with {dealt.game.rules.players} players"), dealt.views.end(0)
        try:
            await self._connection.ask("end", body)
        except BotFault as fault:
            what = f"On POST /end, {fault.kind}: {fault.private_detail}."
            step.warning = f"{what} That is no fault, but it asks for notify."
            step.request = "end", body
        return step

    async def _pose(self, situation: Situation, players: int) -> Step:
        step = Step(f"It handles {situation.title} with {players} players")
        for position in situation.positions:
            if await self._ask(step, position, f" ({situation.title})") is None:
                break
        return step

    async def _ask(self, step: Step, position: Position, occasion: str = "") -> Move | None:
        """The bot's move, or None once its fault is written in the step."""
        question = position.turn[1]
        where = f"POST /{question} with {position.hand.rules.players} players"
        where += "" if question == "blind" else occasion
        answer = await self._try(position)
        if isinstance(answer, BotFault) and answer.kind == "timeout" and self._second_tries:
            self._second_tries -= 1
            late, answer = answer, await self._try(position)
            if not isinstance(answer, BotFault):
                step.warning = (
                    f"On {where}, {late.detail}. A second try was in time, but a league gives none."
                )
        if isinstance(answer, BotFault):
            step.problem = f"On {where}, {answer.kind}: {answer.private_detail}."
            step.request, step.fault = (question, position.body), answer.kind
            step.place, step.cause = (position.hand.number, position.hand.moves), answer.private_detail
            return None
        return answer

    async def _try(self, position: Position) -> Move | BotFault:
        await self._breaks.take_if_due()
        _, question, legal = position.turn
        try:
            reply, seconds = await self._connection.ask(question, position.body)
        except BotFault as fault:
            return fault
        if isinstance(move := reply[question], BotFault):
            return move
        if move not in legal:
            return illegal(position.hand, position.turn, move)
        self._seconds.append(seconds)
        return move


def pace(seconds: Sequence[float], deadline_ms: int) -> Step:
    median, slowest = statistics.median(seconds) * 1000, max(seconds) * 1000
    step = Step(
        f"Its valid replies took {median:.1f} ms at the median and {slowest:.1f} ms at the slowest, "
        f"of {deadline_ms} ms",
        about_pace=True,
    )
    if slowest > deadline_ms * _CLOSE_TO_DEADLINE:
        step.warning = (
            f"That is over {_CLOSE_TO_DEADLINE:.0%} of the deadline: on a slower machine it may be late."
        )
    return step
