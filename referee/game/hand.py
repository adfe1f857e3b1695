"""One hand: blind nil, the draw, the bidding and the tricks."""

from collections.abc import Sequence
from typing import Any

from protocol.cards import SPADES, Card, in_order
from protocol.messages import Move, PastTrick, Question, Trick
from protocol.rules import Rules
from protocol.scoring import may_bid_blind
from protocol.tricks import legal_plays, winning_position
from referee.game.deals import deal, dealer_of
from referee.game.records import HandRecord

Turn = tuple[int, Question, Sequence[Move]]
"""Whose move it is, of what kind, and the legal moves."""


class Hand:
    """Plain data, so that it can be copied and pickled. It trusts that each move is legal."""

    def __init__(self, rules: Rules, number: int, deck: list[Card], scores: Sequence[int]) -> None:
        players = rules.players
        self.rules = rules
        self.number = number
        self.dealer = dealer_of(players, number)
        self.stock = deck if players == 2 else None
        self.dealt: list[list[Card]] = [[], []] if self.stock else deal(deck, players, self.dealer)

        self.cards: list[list[Card]] = [[] for _ in range(players)]
        self.discards: list[list[Card] | None] = [[] if self.stock else None for _ in range(players)]
        self.offer: Card | None = None
        self.bids: list[int | None] = [None] * players
        self.blind = [False] * players
        self.tricks_won = [0] * players
        self.tricks: list[PastTrick] = []
        self.trick = Trick((self.dealer + 1) % players, [])
        self.spades_broken = False

        self.keeps: list[bool] = []
        self.plays: list[Card] = []
        self._announcements = 0
        order = [(self.dealer + step) % players for step in range(1, players + 1)]
        self._to_ask_blind = [seat for seat in order if may_bid_blind(rules, scores, seat % rules.sides)]
        self._bidding_order = order

    @property
    def moves(self) -> int:
        """Every blind answer, draw, spoken bid and card so far."""
        return self._announcements + len(self.keeps) + len(self.plays)

    def turn_before_play(self) -> Turn:
        """Blind nil is offered first. Then come the draw and the bidding, and then the first lead."""
        if self._to_ask_blind:
            return self._to_ask_blind[0], "blind", (False, True)

        if self.stock and 2 * len(self.keeps) < len(self.stock):
            self.offer = self.stock[2 * len(self.keeps)]
            return self._bidding_order[len(self.keeps) % 2], "draw", (True, False)
        self.offer = None

        if not self.cards[0]:
            self.cards = [held.copy() for held in self.dealt]
        for seat in self._bidding_order:
            if self.bids[seat] is None:
                return seat, "bid", tuple(range(self.rules.hand_size + 1))

        leader = self.trick.leader
        return leader, "play", legal_plays(self.cards[leader], [], self.spades_broken)

    def advance(self, turn: Turn, move: Any) -> Turn | None:
        """Make the move of this turn. Gives the next turn, or None after the last trick."""
        seat, question, _ = turn
        if question != "play":
            {"blind": self._answer_blind, "draw": self._draw, "bid": self._bid}[question](seat, move)
            return self.turn_before_play()

        cards, trick = self.cards, self.trick.cards
        cards[seat].remove(move)
        trick.append(move)
        self.plays.append(move)
        if move[1] == SPADES:
            self.spades_broken = True

        players = len(cards)
        seat = (seat + 1) % players
        if len(trick) < players:
            return seat, "play", legal_plays(cards[seat], trick, self.spades_broken)

        leader = self.trick.leader
        winner = (leader + winning_position(trick)) % players
        self.tricks_won[winner] += 1
        self.tricks.append(PastTrick(leader, trick, winner))
        self.trick = Trick(winner, [])
        return (winner, "play", legal_plays(cards[winner], [], self.spades_broken)) if cards[winner] else None

    def _answer_blind(self, seat: int, accepts: Any) -> None:
        self._to_ask_blind = self._to_ask_blind[1:]
        self._announcements += 1
        self.blind[seat] = accepts
        if accepts:
            self.bids[seat] = 0

    def _draw(self, seat: int, keep: Any) -> None:
        assert self.stock
        top, second = self.stock[2 * len(self.keeps) : 2 * len(self.keeps) + 2]
        kept, discarded = (top, second) if keep else (second, top)
        self.keeps.append(keep)
        self.dealt[seat] = in_order([*self.dealt[seat], kept])
        self.cards[seat] = self.dealt[seat].copy()
        self.discards[seat] = [*(self.discards[seat] or ()), discarded]

    def _bid(self, seat: int, bid: Any) -> None:
        self.bids[seat] = bid
        self._announcements += 1

    def __copy__(self) -> "Hand":
        """A hand that plays on by itself. It shares only what no move changes in place."""
        twin = object.__new__(Hand)
        twin.__dict__ = self.__dict__.copy()
        twin.dealt = self.dealt.copy()
        twin.cards = [held.copy() for held in self.cards]
        twin.discards = self.discards.copy()
        twin.bids = self.bids.copy()
        twin.blind = self.blind.copy()
        twin.tricks_won = self.tricks_won.copy()
        twin.tricks = self.tricks.copy()
        twin.trick = Trick(self.trick.leader, self.trick.cards.copy())
        twin.keeps = self.keeps.copy()
        twin.plays = self.plays.copy()
        return twin

    def record(self, scores: list[int] | None, bags: list[int]) -> HandRecord:
        return HandRecord(
            self.dealer,
            self.dealt,
            self.bids,
            self.plays,
            scores,
            bags,
            blind=self.blind if self.rules.blind_nil else None,
            stock=self.stock,
            keeps=self.keeps if self.stock else None,
        )
