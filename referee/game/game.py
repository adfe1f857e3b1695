"""One game as a state machine: it names the next decision, and takes a move or a fault for it."""

from collections.abc import Callable, Sequence
from typing import Literal, cast

from protocol.cards import RANK, Card
from protocol.messages import Decision, FaultKind, LastFault, Move, PastHand
from protocol.rules import Rules
from protocol.scoring import Reason, ending, places, score_side
from referee.game.hand import Hand, Turn
from referee.game.illegal import IllegalMove, checked
from referee.game.records import Fault, HandRecord, Result

FAULTS_TO_FORFEIT = 3

Mover = Literal["bot", "force", "referee"]
"""Who chooses a move: `force` if only one is legal, and `referee` for a side that has forfeited."""


def forfeiting_fault(faults: Sequence[Fault], side: int, sides: int) -> Fault | None:
    """The fault with which a side forfeits the game, if it has made that many."""
    own = [fault for fault in faults if fault.seat % sides == side]
    return own[FAULTS_TO_FORFEIT - 1] if len(own) >= FAULTS_TO_FORFEIT else None


def default_move(turn: Turn) -> Move:
    """What the referee plays for a seat that faulted or forfeited."""
    _, question, legal = turn
    if question == "play":
        # `legal` is in suit order, and min keeps the first of equals: clubs first.
        return min(cast(Sequence[Card], legal), key=RANK.__getitem__)
    return {"bid": 1, "draw": True, "blind": False}[question]


class Game:
    """`turn` is the decision that a bot must make now, or None once there is a `result`.

    Forced moves, and those of a side that has forfeited, are made without a turn. With `every_turn` the game
    stops for those too, and the caller makes their `default_move`. With `score_sheet`, it starts at that
    decision's hand, and `hands` lacks the earlier ones.
    """

    def __init__(
        self,
        rules: Rules,
        deck_of: Callable[[int], list[Card]],
        absent: Sequence[int] = (),
        every_turn: bool = False,
        score_sheet: Decision | None = None,
    ) -> None:
        self.rules = rules
        self.scores = [0] * rules.sides
        self.bags = [0] * rules.sides
        self.forfeited = [False] * rules.sides
        self.history: list[PastHand] = []
        self.hands: list[HandRecord] = []
        self.faults: list[Fault] = []
        self.last_fault: list[LastFault | None] = [None] * rules.players
        self.result: Result | None = None
        self.turn: Turn | None = None
        self._deck_of = deck_of
        self.every_turn = every_turn
        self._forfeits: list[Sequence[int]] = []
        self._seat_forfeited = [False] * rules.players
        if score_sheet:
            self.scores, self.bags, self.history = score_sheet.scores, score_sheet.bags, score_sheet.history

        if absent and self._forfeit(absent):
            self._finish("forfeit")
        else:
            self._begin_hand()

    def mover(self, turn: Turn) -> Mover:
        return "referee" if self._seat_forfeited[turn[0]] else "force" if len(turn[2]) == 1 else "bot"

    def advance(self, move: object) -> Turn | None:
        """Make a move. If it is not legal, raise `IllegalMove` and change nothing."""
        turn = self.turn
        if turn is None:
            raise IllegalMove("The game is over, so no move can be made.")
        hand = self.hand
        # The types are compared because True equals 1.
        if type(move) is not type(turn[2][0]) or move not in turn[2]:
            move = checked(hand, turn, move)
        while turn := hand.advance(turn, move):
            if self.every_turn or (len(turn[2]) > 1 and not self._seat_forfeited[turn[0]]):
                self.turn = turn
                return turn
            move = turn[2][0] if len(turn[2]) == 1 else default_move(turn)
        return self._score_hand()

    def fault(self, kind: FaultKind, detail: str) -> Turn | None:
        """Record a fault of the seat whose turn it is, and make the default move for it."""
        assert self.turn is not None
        seat, sides = self.turn[0], self.rules.sides
        move = default_move(self.turn)
        self.faults.append(Fault(seat, self.hand.number, self.hand.moves, kind, detail))
        self.last_fault[seat] = LastFault(kind, detail)
        if not forfeiting_fault(self.faults, seat % sides, sides) or not self._forfeit([seat % sides]):
            return self.advance(move)
        # The last trick is forced, so this move cannot be the one that completes the hand.
        self.hand.advance(self.turn, move)
        self.hands.append(self.hand.record(None, self.bags))
        self._finish("forfeit")
        return None

    def __copy__(self) -> "Game":
        """A game that plays on by itself. It shares only what no move changes in place."""
        twin = object.__new__(Game)
        twin.__dict__ = self.__dict__.copy()
        if self.turn:
            twin.hand = self.hand.__copy__()
            twin.turn = self.turn[0], self.turn[1], self.turn[2][:]
        twin.forfeited = self.forfeited.copy()
        twin.history = self.history.copy()
        twin.hands = self.hands.copy()
        twin.faults = self.faults.copy()
        twin.last_fault = self.last_fault.copy()
        twin._forfeits = self._forfeits.copy()
        twin._seat_forfeited = self._seat_forfeited.copy()
        return twin

    def _forfeit(self, sides: Sequence[int]) -> bool:
        """Take sides out of the game, and say whether that ends it."""
        self._forfeits.append(sides)
        for side in sides:
            self.forfeited[side] = True
            for seat in self.rules.seats_of(side):
                self._seat_forfeited[seat] = True
        return self.forfeited.count(False) <= 1

    def _begin_hand(self) -> Turn | None:
        number = len(self.history) + 1
        self.hand = Hand(self.rules, number, self._deck_of(number), self.scores)
        self.turn = self.hand.turn_before_play()
        if self.every_turn or self.mover(self.turn) == "bot":
            return self.turn
        return self.advance(default_move(self.turn))

    def _score_hand(self) -> Turn | None:
        hand, bids = self.hand, cast(list[int], self.hand.bids)
        outcomes = [
            score_side(self.rules, side, bids, hand.blind, hand.tricks_won, bags)
            for side, bags in enumerate(self.bags)
        ]
        self.scores = [score + points for score, (points, _) in zip(self.scores, outcomes)]
        self.bags = [bags for _, bags in outcomes]
        self.hands.append(hand.record(self.scores, self.bags))
        self.history.append(PastHand(bids, hand.blind, hand.tricks_won, self.scores))

        playing = [score for score, out in zip(self.scores, self.forfeited) if not out]
        if reason := ending(self.rules, playing, hand.number):
            self._finish(reason)
            return None
        return self._begin_hand()

    def _finish(self, reason: Reason) -> None:
        self.result = Result(self.scores, places(self.scores, self._forfeits), reason)
        self.turn = None
