"""Plays a record again by the rules. Checking it, and rebuilding its requests, both rest on this."""

from collections.abc import Iterator

from protocol.cards import Card, deck_for
from protocol.messages import Move
from referee.errors import BadInput
from referee.game.deals import dealer_of
from referee.game.game import Game
from referee.game.hand import Turn
from referee.game.illegal import why_illegal
from referee.game.records import Fault, Record
from referee.game.views import Views


class WrongRecord(BadInput):
    """The record is well-formed, but no game played by the rules gives it."""


class Replay:
    def __init__(self, record: Record) -> None:
        rules = record.rules
        if len(record.seats) != rules.players or len(record.game_ids) not in (0, rules.players):
            raise WrongRecord(f"it does not have {rules.players} seats")
        if record.absent != [side for side in range(rules.sides) if side in record.absent]:
            raise WrongRecord("`absent` is not a list of its sides")
        self.record = record
        self.game = Game(rules, self._deck, record.absent)
        self.views = Views(self.game, record.game_ids or [record.id] * rules.players, record.deadline_ms)

    def decisions(self) -> Iterator[tuple[Turn, Move | Fault]]:
        """Each call to a bot and what came of it. At each, `game` and `views` stand just before the move."""
        game = self.game
        faults = {(fault.hand_number, fault.move): fault for fault in self.record.faults}
        while turn := game.turn:
            outcome = faults.get((game.hand.number, game.hand.moves)) or self._move(turn)
            yield turn, outcome
            # The bot was told of its last fault here, whether or not the caller rebuilt this request.
            game.last_fault[turn[0]] = None
            if isinstance(outcome, Fault):
                game.fault(outcome.kind, outcome.detail)
            else:
                game.advance(outcome)

    def _move(self, turn: Turn) -> Move:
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
