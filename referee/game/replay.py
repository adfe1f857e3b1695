"""Plays a record again by the rules. Verifying, exporting and showing a game all read its moves here."""

from collections.abc import Iterator

from msgspec import Struct

from protocol.cards import Card, deck_for
from protocol.messages import Move
from referee.errors import BadInput
from referee.game.deals import dealer_of
from referee.game.game import Game, Mover, default_move
from referee.game.hand import Turn
from referee.game.illegal import why_illegal
from referee.game.records import Fault, Record
from referee.game.views import Views


class WrongRecord(BadInput):
    """The record is well-formed, but no game played by the rules gives it."""


class ReplayedMove(Struct, gc=False):
    turn: Turn
    """Its legal cards may be the seat's own list, which changes as the replay goes on."""
    by: Mover
    move: Move
    """After a fault, the move that the referee made instead."""
    fault: Fault | None = None


class Replay:
    def __init__(self, record: Record) -> None:
        rules = record.rules
        if len(record.seats) != rules.players or len(record.game_ids) not in (0, rules.players):
            raise WrongRecord(f"it does not have {rules.players} seats")
        if record.absent != [side for side in range(rules.sides) if side in record.absent]:
            raise WrongRecord("`absent` is not a list of its sides")
        self.record = record
        self.game = Game(rules, self._deck, record.absent, every_turn=True)
        self.views = Views(self.game, record.game_ids or [record.id] * rules.players, record.deadline_ms)

    def moves(self) -> Iterator[ReplayedMove]:
        """Every move of the game. At each, `game` and `views` stand just before it."""
        game = self.game
        faults = {(fault.hand_number, fault.move): fault for fault in self.record.faults}
        while turn := game.turn:
            by = game.mover(turn)
            fault = faults.get((game.hand.number, game.hand.moves)) if faults and by == "bot" else None
            move = self._recorded_move(turn) if by == "bot" and not fault else default_move(turn)
            yield ReplayedMove(turn, by, move, fault)
            if by == "bot":
                # The bot was told of its last fault here, whether or not the caller rebuilt this request.
                game.last_fault[turn[0]] = None
            if fault:
                game.fault(fault.kind, fault.detail)
            else:
                game.advance(move)

    def decisions(self) -> Iterator[ReplayedMove]:
        """The moves for which a bot was called."""
        return (move for move in self.moves() if move.by == "bot")

    def _recorded_move(self, turn: Turn) -> Move:
        seat, question, legal = turn
        hand = self.game.hand
        recorded = self.record.hands[hand.number - 1]
        move: Move | None
        try:
            if question == "play":
                move = recorded.plays[len(hand.plays)]
            elif question == "bid":
                move = recorded.bids[seat]
            elif question == "draw":
                move = (recorded.keeps or [])[len(hand.keeps)]
            else:
                move = (recorded.blind or [])[seat]
        except IndexError:
            raise WrongRecord(f"hand {hand.number} stops before seat {seat}'s {question}") from None
        if move is None or move not in legal:
            raise WrongRecord(f"in hand {hand.number}, seat {seat} {why_illegal(hand, turn, move)}")
        return move

    def _deck(self, number: int) -> list[Card]:
        """A deck that deals the recorded hand."""
        rules = self.record.rules
        if number > len(self.record.hands):
            raise WrongRecord(f"it stops after {number - 1} hands, but the game was not over")
        hand = self.record.hands[number - 1]
        if rules.players == 2:
            deck = hand.stock or []
        else:
            first = (dealer_of(rules.players, number) + 1) % rules.players
            deck = [card for cards in zip(*hand.dealt[first:], *hand.dealt[:first]) for card in cards]
        if sorted(deck) != sorted(deck_for(rules.players)):
            raise WrongRecord(f"the cards of hand {number} are not one whole deck")
        return deck
