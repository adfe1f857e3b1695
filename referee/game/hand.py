"""One hand: blind nil, the draw, the bidding and the tricks."""

from collections.abc import Generator, Sequence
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

Turns = Generator[Turn, Any, None]


class Hand:
    def __init__(self, rules: Rules, number: int, deck: list[Card]) -> None:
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

    @property
    def moves(self) -> int:
        """Every blind answer, draw, spoken bid and card so far."""
        return self._announcements + len(self.keeps) + len(self.plays)

    def turns(self, scores: Sequence[int]) -> Turns:
        """Yield each turn, and take a legal move for it."""
        players = self.rules.players
        rounds = [[(first + step) % players for step in range(players)] for first in range(players)]
        bidding_order = rounds[self.trick.leader]

        for seat in bidding_order:
            if may_bid_blind(self.rules, scores, seat % self.rules.sides):
                self.blind[seat] = yield seat, "blind", (False, True)
                self._announcements += 1
                if self.blind[seat]:
                    self.bids[seat] = 0

        if self.stock:
            yield from self._draw(self.stock, bidding_order)
        cards = self.cards = [held.copy() for held in self.dealt]

        for seat in bidding_order:
            if not self.blind[seat]:
                self.bids[seat] = yield seat, "bid", tuple(range(self.rules.hand_size + 1))
                self._announcements += 1

        plays = self.plays
        for _ in range(self.rules.hand_size):
            leader, trick = self.trick.leader, self.trick.cards
            for seat in rounds[leader]:
                card = yield seat, "play", legal_plays(cards[seat], trick, self.spades_broken)
                cards[seat].remove(card)
                trick.append(card)
                plays.append(card)
                if card[1] == SPADES:
                    self.spades_broken = True
            winner = rounds[leader][winning_position(trick)]
            self.tricks_won[winner] += 1
            self.tricks.append(PastTrick(leader, trick, winner))
            self.trick = Trick(winner, [])

    def _draw(self, stock: list[Card], order: list[int]) -> Turns:
        self.cards = self.dealt
        for turn, (top, second) in enumerate(zip(stock[::2], stock[1::2])):
            seat = order[turn % 2]
            self.offer = top
            keep = yield seat, "draw", (True, False)
            self.keeps.append(keep)
            kept, discarded = (top, second) if keep else (second, top)
            self.dealt[seat] = in_order([*self.dealt[seat], kept])
            self.discards[seat] = [*(self.discards[seat] or ()), discarded]
        self.offer = None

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
