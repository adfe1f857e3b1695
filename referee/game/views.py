"""What one seat may know, as the body of its request or as an object."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw
from msgspec.json import Encoder

from protocol.messages import VERSION, Decision, End, LastFault, PastHand, PastTrick, Trick
from referee.game.game import Game
from referee.game.hand import Hand, Turn

_encode = Encoder().encode


def decision_of(game: Game, seat: int, game_id: str, deadline_ms: int) -> Decision:
    """The seat's request as an object that shares nothing changeable with the game.

    A seat whose turn it is not has no legal moves and no offer.
    """
    hand, turn = game.hand, game.turn
    fault, discards, trick = game.last_fault[seat], hand.discards[seat], hand.trick
    legal, offer = ([*turn[2]], hand.offer) if turn and turn[0] == seat else ([], None)
    return Decision(
        VERSION,
        game_id,
        deadline_ms,
        game.rules,
        seat,
        hand.dealer,
        hand.number,
        game.scores.copy(),
        game.bags.copy(),
        game.forfeited.copy(),
        [PastHand(h.bids.copy(), h.blind.copy(), h.tricks_won.copy(), h.scores.copy()) for h in game.history]
        if game.history
        else [],
        hand.cards[seat].copy(),
        hand.bids.copy(),
        hand.blind.copy(),
        hand.tricks_won.copy(),
        [PastTrick(past.leader, past.cards.copy(), past.winner) for past in hand.tricks],
        Trick(trick.leader, trick.cards.copy()),
        hand.spades_broken,
        legal,
        fault and LastFault(fault.kind, fault.detail),
        None if discards is None else discards.copy(),
        offer,
    )


class Views:
    """Encodes a game's requests. The parts that seldom change are encoded once and spliced in."""

    def __init__(self, game: Game, game_ids: Sequence[str], deadline_ms: int) -> None:
        self._game = game
        self._game_ids = game_ids
        self._deadline_ms = deadline_ms
        self._rules: Any = Raw(_encode(game.rules))
        self._hand: Hand | None = None
        self._history: Any = None
        self._trick: object = None
        self._tricks: Any = None

    def request(self, turn: Turn) -> bytes:
        """The body for this turn. Call it once: it hands over the seat's `last_fault`."""
        seat = turn[0]
        legal: Any = turn[2]
        game = self._game
        hand = game.hand
        if hand.trick is not self._trick:
            self._trick = hand.trick
            self._tricks = Raw(_encode(hand.tricks))
            if hand is not self._hand:
                self._hand = hand
                self._history = Raw(_encode(game.history))
        last_fault, game.last_fault[seat] = game.last_fault[seat], None
        return _encode(
            Decision(
                VERSION,
                self._game_ids[seat],
                self._deadline_ms,
                self._rules,
                seat,
                hand.dealer,
                hand.number,
                game.scores,
                game.bags,
                game.forfeited,
                self._history,
                hand.cards[seat],
                hand.bids,
                hand.blind,
                hand.tricks_won,
                self._tricks,
                hand.trick,
                hand.spades_broken,
                legal,
                last_fault,
                hand.discards[seat],
                hand.offer,
            )
        )

    def end(self, seat: int) -> bytes:
        result = self._game.result
        assert result is not None
        return _encode(End(self._game_ids[seat], seat, result.scores, result.places))
