"""Tries a bot in one seat: a short game at each table size that it declares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from secrets import token_hex

from msgspec import Struct

from protocol.messages import Info, Question
from protocol.rules import Rules
from referee.errors import BotDown
from referee.game.game import default_move
from referee.game.illegal import why_illegal
from referee.game.sets import SetGame
from referee.hosting.crew import Terms
from referee.hosting.instance import Instance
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
    on_step: Callable[[Step], None]
    steps: list[Step] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    info: Info | None = None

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
    on_step: Callable[[Step], None] = lambda step: None,
) -> Trial:
    trial = Trial(on_step)
    title = "It starts and answers GET /"
    try:
        with _seated(source, log_name, terms, pool) as (address, info, instance):
            trial.info = info
            trial.add(Step(title))
            run(_play(trial, address, info, instance, terms.deadline_ms))
    except BotDown as down:
        trial.add(Step(title, f"The bot {str(down).rstrip('.')}."))
    return trial


@contextmanager
def _seated(
    source: Source, log_name: str, terms: Terms, pool: Pool
) -> Iterator[tuple[Address, Info, Instance | None]]:
    if not source.hosted:
        yield source.address, greet_url(source, terms), None
        return
    with pool.lease(Booking(token_hex(8), log_name, source, terms)) as lease:
        lease.spoiled = True
        instance = lease.crew.instances[0]
        yield instance.address, lease.crew.info, instance


async def _play(
    trial: Trial, address: Address, info: Info, instance: Instance | None, deadline_ms: int
) -> None:
    with Clock(deadline_ms) as clock:
        line = Line(address, clock)
        for players in sorted({*info.players}, reverse=True):
            step = Step(f"It plays a game with {players} players")
            await _play_seat(trial, step, line, practice_game(Rules(players, max_hands=HANDS), deadline_ms))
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
