"""A game that one seat cannot tell from the real one, made from that seat's decision alone."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

import msgspec

from pikk.arguments import Seed, seed_of
from pikk.game import Game, game_from
from pikk.hidden_cards import played_by_seat, share_out, unseen_cards
from protocol.cards import Card
from protocol.messages import Decision, Move
from referee.errors import BadInput
from referee.game import deals
from referee.game.game import Game as RefereeGame

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Decision).decode


@dataclass(frozen=True)
class _Decks:
    """The sampled deck for one hand, and new shuffles for the hands after it."""

    number: int
    deck: list[Card]
    seed: str
    players: int

    def __call__(self, number: int) -> list[Card]:
        return self.deck if number == self.number else deals.shuffle(self.seed, "", self.players, number)


def sample(decision: Decision | Mapping[str, Any], seed: Seed = None, *, every_turn: bool = False) -> Game:
    """A game at this decision, with the unseen cards dealt anew and new deals for later hands.

    Every deal that fits the seat's cards, its discards and the voids shown is equally likely. With no
    `seed`, one is drawn from the `random` module.
    """
    seed = seed_of(random.getrandbits(128) if seed is None else seed)
    try:
        # The round trip checks the types, and gives the game lists that the caller cannot change.
        known = _decode(_encode(msgspec.convert(decision, Decision, from_attributes=True)))
        state = _replay(
            known, _Decks(known.hand_number, _deck(known, Random(seed)), seed, known.rules.players)
        )
    except (ValueError, TypeError, LookupError) as error:
        raise BadInput(f"Cannot sample a game from this decision: {str(error).rstrip('.')}.") from None
    state.every_turn = every_turn
    state.last_fault[known.seat] = known.last_fault
    game_ids = [
        known.game if seat == known.seat else deals.game_id(seed, "", 0, seat)
        for seat in range(known.rules.players)
    ]
    game = game_from(state, deals.hash_of(seed)[:16], game_ids, known.deadline_ms)
    if game.decision() != known:
        raise BadInput("Cannot sample a game from this decision: no game played by the rules leads to it.")
    return game


def _deck(known: Decision, random: Random) -> list[Card]:
    """A deck that gives the seat what it has seen. With two players, it does so if every offer is kept."""
    rules, seat = known.rules, known.seat
    played, voids = played_by_seat(known)
    unseen = unseen_cards(known, played)
    hands = played
    hands[seat] += known.cards
    sizes = [rules.hand_size - len(hand) for hand in hands]
    if known.offer:
        hands[seat].append(known.offer)
        sizes[seat] -= 1
    if rules.players == 2:
        hands += [[*(known.discards or ())] if other == seat else [] for other in range(2)]
        sizes += [rules.hand_size - len(discards) for discards in hands[2:]]
        voids += [set(), set()]
    if min(sizes) < 0 or sum(sizes) != len(unseen):
        raise ValueError("its cards are not those of one deck")
    for hand, hidden in zip(hands, share_out(unseen, tuple(sizes), voids, random)):
        hand += hidden

    order = [(known.dealer + step) % rules.players for step in range(1, rules.players + 1)]
    if rules.players == 2:
        order = [pile for drawer in order for pile in (drawer, drawer + 2)]
    return [card for cards in zip(*(hands[pile] for pile in order)) for card in cards]


def _replay(known: Decision, decks: _Decks) -> RefereeGame:
    """Play this hand again up to the decision, so that the referee's rules build the position."""
    if not known.legal:
        raise ValueError("it is not this seat's turn")
    absent = [side for side, out in enumerate(known.forfeited) if out]
    state = RefereeGame(known.rules, decks, absent, every_turn=True, score_sheet=known)
    plays = [card for trick in (*known.tricks, known.trick) for card in trick.cards]
    while turn := state.turn:
        seat, question, _ = turn
        hand, ours = state.hand, seat == known.seat
        move: Move | None
        if question == "blind":
            move = None if ours and not known.cards and not known.offer else known.blind[seat]
        elif question == "draw":
            move = None if ours and hand.offer == known.offer else True
        elif question == "bid":
            move = known.bids[seat]
        else:
            move = plays[len(hand.plays)] if len(hand.plays) < len(plays) else None
        if move is None:
            return state
        state.advance(move)
    raise ValueError("its game is over")
