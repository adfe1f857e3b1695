"""One game that a program plays move by move."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NoReturn

from pikk.arguments import Seed, rules_of, seed_of
from protocol.messages import Decision, Move, Question
from protocol.rules import Rules
from referee.errors import BadInput
from referee.game import deals
from referee.game.game import Game as RefereeGame
from referee.game.records import Record, Result
from referee.game.views import decision_of
from referee.validation import check_name, whole_number

DEADLINE_MS = 500
"""What decisions say, for the bots that scale their effort by it. Nothing is timed."""


class Game:
    """A game of Spades. Any house rule is a keyword, and the same `seed` gives the same deals.

    As at a real table, a move is made without asking if it is the only legal one. With `every_turn`,
    the game stops for those moves too.
    """

    result: Result | None
    """None until the game is over."""

    def __init__(self, seed: Seed = None, *, every_turn: bool = False, **rules: Any) -> None:
        house_rules, seed = rules_of(rules), seed_of(seed)
        name = deals.hash_of(seed)[:16]
        state = RefereeGame(
            house_rules, partial(deals.shuffle, seed, name, house_rules.players), (), every_turn
        )
        game_ids = [deals.game_id(seed, name, 0, seat) for seat in range(house_rules.players)]
        self._take(state, name, game_ids, DEADLINE_MS)

    def _take(self, state: RefereeGame, name: str, game_ids: Sequence[str], deadline_ms: int) -> None:
        self._state = state
        self._id = name
        self._game_ids = game_ids
        self._deadline_ms = deadline_ms
        self._note_result()

    def _note_result(self) -> None:
        result = self._state.result
        self.result = result and Result(result.scores.copy(), result.places.copy(), result.reason)

    @property
    def rules(self) -> Rules:
        return self._state.rules

    @property
    def seat(self) -> int:
        """The seat whose turn it is."""
        return (self._state.turn or _over())[0]

    @property
    def question(self) -> Question:
        """What that seat is asked: "bid", "play", "draw" or "blind"."""
        return (self._state.turn or _over())[1]

    @property
    def legal(self) -> list[Move]:
        """That seat's legal moves. There are none once the game is over."""
        turn = self._state.turn
        return [*turn[2]] if turn else []

    @property
    def scores(self) -> list[int]:
        """By side, after the last finished hand. A seat's side is `seat % rules.sides`."""
        return self._state.scores.copy()

    @property
    def hand_number(self) -> int:
        return self._state.hand.number

    def decision(self, seat: int | None = None) -> Decision:
        """What the seat whose turn it is would be sent. Changing it does not change the game.

        Name a `seat` to get what that one knows now. Out of turn, its `legal` is empty.
        """
        state = self._state
        if seat is None:
            seat = (state.turn or _over())[0]
        elif seat not in range(state.rules.players):
            whole_number("seat", seat, 0, state.rules.players - 1)
        return decision_of(state, seat, self._game_ids[seat], self._deadline_ms)

    def move(self, move: Move) -> None:
        """Make a move for the seat whose turn it is. `IllegalMove` leaves the game as it was."""
        state = self._state
        turn = state.turn
        if not state.advance(move):
            self._note_result()
        if turn:
            state.last_fault[turn[0]] = None

    def copy(self) -> "Game":
        """An independent game with the same hidden cards and later deals. To hide those, use `pikk.sample`."""
        return game_from(self._state.__copy__(), self._id, self._game_ids, self._deadline_ms)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Game":
        return self.copy()

    def record(self, names: Sequence[str] | None = None) -> Record:
        """The finished game as a league would record it. `names` has one bot's name for each side."""
        state, rules = self._state, self._state.rules
        if state.result is None:
            raise BadInput("The game is not over, so it has no record yet.")
        if len(state.hands) != len(state.history) or any(state.forfeited):
            raise BadInput(
                "This game was sampled in mid-game, so it lacks the earlier moves that a record needs."
            )
        names = [check_name(name) for name in names or [f"side {side}" for side in range(rules.sides)]]
        if len(names) != rules.sides or len({*names}) != rules.sides:
            raise BadInput(f"A record needs {rules.sides} different names, one for each side.")
        return Record(
            format=1,
            id=f"{self._id}-0",
            set=self._id,
            rules=rules,
            deadline_ms=self._deadline_ms,
            seats=[names[seat % rules.sides] for seat in range(rules.players)],
            game_ids=[*self._game_ids],
            hands=deepcopy(state.hands),
            faults=[],
            result=deepcopy(state.result),
        )

    def __repr__(self) -> str:
        now = "over" if self.result else f"hand {self.hand_number}, seat {self.seat} to {self.question}"
        return f"<pikk.Game: {self.rules.players} players, {now}, scores {self.scores}>"


def game_from(state: RefereeGame, name: str, game_ids: Sequence[str], deadline_ms: int) -> Game:
    game = object.__new__(Game)
    game._take(state, name, game_ids, deadline_ms)
    return game


def _over() -> NoReturn:
    raise BadInput("The game is over, so it is no seat's turn: see its `result`.")
