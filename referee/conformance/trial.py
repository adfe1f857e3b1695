"""Tries a bot in one seat: a short game at each table size that it declares."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from secrets import token_hex

from msgspec import Struct

from protocol.messages import Info, Question
from protocol.rules import Rules
from referee.errors import BadInput, BotDown
from referee.game.game import default_move
from referee.game.illegal import why_illegal
from referee.game.sets import SetGame
from referee.hosting.crew import Terms
from referee.hosting.instance import Instance, StartRefused
from referee.hosting.pool import Booking, Pool
from referee.hosting.remote import greet_url
from referee.hosting.sources import Source
from referee.table.address import Address
from referee.table.clock import Clock, run
from referee.table.greeting import practice_game
from referee.table.line import Line
from referee.table.replies import BotFault

HANDS = 2


class Step(Struct):
    title: str
    problem: str | None = None
    request: tuple[Question, bytes] | None = None
    """The one that the bot failed on."""


@dataclass
class Trial:
    on_step: Callable[[Step], None] = lambda step: None
    steps: list[Step] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    info: Info | None = None
    seat_bytes: int = 0

    @property
    def failure(self) -> Step | None:
        return next((step for step in self.steps if step.problem), None)

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.on_step(step)


def try_bot(
    source: Source,
    log_name: str,
    terms: Terms,
    pool: Pool,
    cpu: int | None = None,
    on_step: Callable[[Step], None] = lambda step: None,
) -> Trial:
    trial = Trial(on_step)
    title = "It starts and answers GET /"
    try:
        with _seated(source, log_name, terms, pool, cpu) as (address, info, instance):
            trial.info = info
            trial.add(Step(title))
            run(_play(trial, address, info, instance, terms.deadline_ms))
            trial.seat_bytes = (instance and instance.rest()) or 0
    except (StartRefused, BadInput) as refusal:
        trial.add(Step(title, str(refusal)))
    except BotDown as down:
        trial.add(Step(title, f"The bot {str(down).rstrip('.')}."))
    return trial


@contextmanager
def _seated(
    source: Source, log_name: str, terms: Terms, pool: Pool, cpu: int | None
) -> Iterator[tuple[Address, Info, Instance | None]]:
    if not source.hosted:
        yield source.address, greet_url(source, terms), None
        return
    with pool.table([Booking(token_hex(8), log_name, source, terms)]) as [crew]:
        crew.reusable = False
        crew.fill(1, cpu)
        yield crew.instances[0].address, crew.info, crew.instances[0]


async def _play(
    trial: Trial, address: Address, info: Info, instance: Instance | None, deadline_ms: int
) -> None:
    with Clock(deadline_ms) as clock:
        line = Line(address, clock)
        for players in sorted({*info.players}, reverse=True):
            step = Step(f"It plays a game with {players} players")
            await _play_seat(trial, step, line, practice_game(Rules(players, max_hands=HANDS), deadline_ms))
            if step.problem and instance:
                step.problem += await asyncio.to_thread(_cause, instance)
            trial.add(step)
            if step.problem:
                return


async def _play_seat(trial: Trial, step: Step, line: Line, dealt: SetGame) -> None:
    """The bot has seat 0, and the referee plays the others."""
    game = dealt.game
    while turn := game.turn:
        seat, question, legal = turn
        if seat:
            game.advance(default_move(turn))
            continue
        body = dealt.views.request(turn)
        try:
            reply, seconds = await line.ask(question, body)
            if isinstance(move := reply[question], BotFault):
                raise BotFault(move.kind, move.detail)
            if move not in legal:
                raise BotFault("illegal", why_illegal(game.hand, turn, move))
        except BotFault as fault:
            step.problem = (
                f"On POST /{question} with {game.rules.players} players, {fault.kind}: {fault.detail}."
            )
            step.request = question, body
            return
        trial.seconds.append(seconds)
        game.advance(move)


def _cause(instance: Instance) -> str:
    time.sleep(0.3)  # for its last output, and its exit status, to arrive
    ending, advice = instance.ending(), instance.advice()
    instance.check_host()
    cause = "; ".join(filter(None, [ending and f"it {ending}", advice]))
    return f" {cause[0].upper()}{cause[1:].rstrip('.')}." if cause else ""
