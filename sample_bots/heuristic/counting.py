"""What a seat can work out about the cards that it cannot see."""

from math import prod

from protocol.cards import RANK, SPADES, SUITS, Card, deck_for
from protocol.messages import Decision
from protocol.tricks import STRENGTH, winning_position


class Count:
    """`held` and `unseen` are by suit, lowest card first. `voids` is by seat."""

    def __init__(self, decision: Decision) -> None:
        self.players = players = decision.rules.players
        self.seat = decision.seat
        self.trick = trick = decision.trick.cards
        self.behind = [(self.seat + step) % players for step in range(1, players - len(trick))]
        """The seats that have yet to play to this trick."""
        self.winner = (decision.trick.leader + winning_position(trick)) % players if trick else None

        self.voids: list[set[str]] = [set() for _ in range(players)]
        seen = {*decision.cards, *(decision.discards or ())}
        for played in (*decision.tricks, decision.trick):
            seen.update(played.cards)
            for position, card in enumerate(played.cards):
                if card[1] != played.cards[0][1]:
                    self.voids[(played.leader + position) % players].add(played.cards[0][1])

        self.held: dict[str, list[Card]] = {suit: [] for suit in SUITS}
        self.unseen: dict[str, list[Card]] = {suit: [] for suit in SUITS}
        for card in decision.cards:
            self.held[card[1]].append(card)
        for card in deck_for(players):
            if card not in seen:
                self.unseen[card[1]].append(card)

    def above(self, card: Card) -> int:
        """How many unseen cards of its suit beat this one. None do for a master."""
        rank = RANK[card]
        return sum(RANK[other] > rank for other in self.unseen[card[1]])

    def below(self, card: Card) -> int:
        return len(self.unseen[card[1]]) - self.above(card)

    def sure_spades(self) -> int:
        """The tricks that our spades take even if one opponent holds all the others."""
        from_the_top = enumerate(reversed(self.held[SPADES]), 1)
        return max([0, *(mine - self.above(card) for mine, card in from_the_top)])

    def wins_so_far(self, card: Card) -> bool:
        return winning_position([*self.trick, card]) == len(self.trick)

    def chance_holds(self, seat: int, card: Card) -> float:
        """For an unseen card."""
        suit = card[1]
        if suit in self.voids[seat]:
            return 0
        if self.players == 2:
            # Half of the unseen cards were discarded in the draw, and few of those are good ones.
            return 0.75 if suit == SPADES or card[0] in "AK" else 0.4
        return 1 / sum(suit not in voids for other, voids in enumerate(self.voids) if other != self.seat)

    def chance_lacks(self, seat: int, cards: list[Card]) -> float:
        return prod(1 - self.chance_holds(seat, card) for card in cards)

    def chance_ruffs(self, seat: int, suit: str) -> float:
        if suit == SPADES:
            return 0
        return self.chance_lacks(seat, self.unseen[suit]) * (1 - self.chance_lacks(seat, self.unseen[SPADES]))

    def chance_stands(self, card: Card, rivals: list[int]) -> float:
        """The chance that none of these seats can beat a card that is winning the trick."""
        led = self.trick[0][1] if self.trick else card[1]
        strength = STRENGTH[led]
        higher = [other for other in self.unseen[led] if strength[other] > strength[card]]
        trumps = [other for other in self.unseen[SPADES] if strength[other] > strength[card]]
        chance = prod(1 - sum(self.chance_holds(seat, other) for seat in rivals) for other in higher)
        if led != SPADES:
            for seat in rivals:
                void = self.chance_lacks(seat, self.unseen[led])
                chance *= 1 - void * (1 - self.chance_lacks(seat, trumps))
        return chance

    def chance_forced_over(self, seat: int, card: Card) -> float:
        """The chance that a seat must beat this lead: it has the suit, but nothing lower."""
        unseen = self.unseen[card[1]]
        return self.chance_lacks(seat, unseen[: self.below(card)]) - self.chance_lacks(seat, unseen)
