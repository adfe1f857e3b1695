"""Plays batches of duplicate sets between Python functions, here or in worker processes."""

import random
import traceback
from bdb import BdbQuit
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import cloudpickle
import loky
import numpy as np
from msgspec import Struct, structs

from protocol.messages import FaultKind
from protocol.rules import Rules
from referee.errors import BadInput, PikkError
from referee.game.illegal import IllegalMove, MalformedMove
from referee.game.records import Origin, Record
from referee.game.sets import SetGame
from referee.game.views import decision_of
from referee.parallel import in_processes
from sample_bots.bot import Bot
from sample_bots.loading import LoadError


class Batch(Struct, frozen=True):
    """Sets of one pairing. Its bots start afresh, so it has the same result in any process."""

    seed: str
    rules: Rules
    deadline_ms: int
    bots: Mapping[str, bytes]
    """By name, pickled."""
    sets: Sequence[Origin]


class PlayedSet(Struct):
    records: list[Record]
    first_faults: dict[str, str]
    """By bot, the traceback or the reason of its first fault."""


def play_batches(batches: Iterable[Batch], workers: int) -> Generator[PlayedSet, None, None]:
    """The sets in the order given. Closing the generator stops the workers."""
    try:
        with closing(in_processes(_play_batch, batches, workers)) as results:
            for played in results:
                yield from played
    except loky.BrokenProcessPool as error:
        raise PikkError(
            "A worker process died, perhaps because a bot crashed it or memory ran out. With workers=1, the "
            "bots run in this process, where you can see why."
        ) from error


def _play_batch(batch: Batch) -> list[PlayedSet]:
    instances: dict[tuple[str, int], Bot] = {}
    played = []
    with _keeping_random_state():
        for origin in batch.sets:
            played.append(PlayedSet([], {}))
            for rotation in range(batch.rules.sides):
                dealt = SetGame(
                    batch.seed, structs.replace(origin, rotation=rotation), batch.rules, batch.deadline_ms
                )
                # Bots that use the global generators then repeat their games too.
                random.seed(f"{batch.seed} {dealt.id}")
                np.random.seed(random.getrandbits(32))
                # An instance for each seat, so that none sees a deal from two seats.
                for seat, name in enumerate(dealt.seats):
                    if (name, seat) not in instances:
                        instances[name, seat] = _new_instance(batch.bots[name])
                bots = [instances[name, seat] for seat, name in enumerate(dealt.seats)]
                played[-1].records.append(_play_game(dealt, bots, played[-1].first_faults))
    return played


def _new_instance(pickled: bytes) -> Bot:
    try:
        bot: Bot = cloudpickle.loads(pickled)
    except LoadError as error:
        raise BadInput(str(error)) from error.__cause__
    return bot


def _play_game(dealt: SetGame, bots: Sequence[Bot], first_faults: dict[str, str]) -> Record:
    game = dealt.game

    def charge(seat: int, kind: FaultKind, detail: str, cause: str) -> None:
        first_faults.setdefault(dealt.seats[seat], f"Game {dealt.id}, hand {game.hand.number}: {cause}")
        game.fault(kind, detail)

    while turn := game.turn:
        seat, question, _ = turn
        decision = decision_of(game, seat, dealt.game_ids[seat], dealt.deadline_ms)
        game.last_fault[seat] = None
        try:
            move = bots[seat].answer(question, decision)
        except BdbQuit:
            raise
        except (Exception, SystemExit) as error:
            # Over HTTP, an exception is a reply with status 500.
            charge(seat, "http_error", f"it raised {type(error).__name__}", traceback.format_exc())
            continue
        try:
            game.advance(move)
        except MalformedMove as error:
            charge(
                seat,
                "malformed",
                f"its answer to {question} was a {type(move).__name__} that is no such move",
                str(error),
            )
        except IllegalMove as error:
            charge(seat, "illegal", str(error), str(error))
    return dealt.record()


@contextmanager
def _keeping_random_state() -> Iterator[None]:
    ours, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(ours)
        np.random.set_state(numpys)
