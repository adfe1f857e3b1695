"""Plays the rest of a hand in thousands of deals at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from protocol.cards import SUITS
from protocol.messages import Decision
from sample_bots.search import leading, policy
from sample_bots.search.aims import Seats, aims_of
from sample_bots.search.masks import TRUMP, Array, hand_of, length, union

_SUITS = len(SUITS)


class Playouts:
    """`hands` is by seat, suit and playout, without the cards of the trick in progress.

    `bids` and `luck` are by seat and playout. `luck` seeds the noise in the policy. A `greedy` seat
    has no fear of bags.
    """

    def __init__(
        self, decision: Decision, hands: Array, bids: Array, luck: Array, greedy: Sequence[bool]
    ) -> None:
        self._decision = decision
        players = decision.rules.players
        # One block holds all that belongs to a seat, so that it can be turned to put each leader first.
        self._block = np.zeros((players, _SUITS + len(Seats._fields) - 1, hands.shape[-1]), dtype=np.int16)
        seats = self._seats()
        seats.hands[:], seats.bids[:], seats.luck[:] = hands, bids, luck
        for row, values in (
            (seats.won, decision.tricks_won),
            (seats.greedy, greedy),
            (seats.seat, range(players)),
            (seats.voids, shown_voids(decision)),
        ):
            row[:] = np.array(values)[:, None]
        leader = decision.trick.leader if decision.trick.cards else _next_leader(decision)
        self._block = np.roll(self._block, -leader, axis=0)
        for position, card in enumerate(decision.trick.cards):
            self._block[position, :_SUITS] |= hand_of([card])

    def tricks(self, first: Array | None = None) -> Iterator[list[Array]]:
        """Play on, and yield the cards of each trick. `first` is the card that the searching seat plays now."""
        decision, count = self._decision, self._block.shape[-1]
        given = [hand_of([card]).repeat(count, axis=1) for card in decision.trick.cards]
        given += [] if first is None else [first]
        broken = np.full(count, decision.spades_broken)
        for left in range(int(length(self._block[0, :_SUITS, 0]).sum()), 0, -1):
            seats = self._seats()
            seats.luck[:] = seats.luck * 25173 + 13849
            aims = aims_of(seats, decision.rules, left, decision.seat)
            cards = given or [leading.lead(seats, aims, broken)]
            given = []
            trick = policy.Trick(seats, aims, cards[0])
            for position in range(1, decision.rules.players):
                if position == len(cards):
                    cards.append(policy.follow(trick, position))
                trick.add(position, cards[position])
            broken |= (cards[0][TRUMP] | trick.ruff) != 0
            self._pass_lead(trick.winner)
            yield cards

    def tricks_won(self) -> Array:
        """By seat and playout."""
        seats = self._seats()
        return np.array([union(seats.won * (seats.seat == seat)) for seat in range(len(seats.seat))])

    def _seats(self) -> Seats:
        return Seats(self._block[:, :_SUITS], *self._block[:, _SUITS:].swapaxes(0, 1))

    def _pass_lead(self, winner: Array) -> None:
        block = self._block
        for step in (1, 2)[: len(block) - 1]:
            change = np.concatenate((block[step:], block[:step]))
            change ^= block
            change &= -(winner >> (step - 1) & 1)
            block ^= change
        self._seats().won[0] += 1


def shown_voids(decision: Decision) -> list[int]:
    """By seat, a bit for each suit that it has failed to follow."""
    voids = [0] * decision.rules.players
    for trick in (*decision.tricks, decision.trick):
        for position, card in enumerate(trick.cards):
            if card[1] != trick.cards[0][1]:
                voids[(trick.leader + position) % len(voids)] |= 1 << SUITS.index(trick.cards[0][1])
    return voids


def _next_leader(decision: Decision) -> int:
    return decision.tricks[-1].winner if decision.tricks else (decision.dealer + 1) % decision.rules.players
