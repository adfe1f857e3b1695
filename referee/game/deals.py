"""Shuffles and ids, from a keyed hash of the league's seed, so that nobody without it can predict them."""

import hashlib
import struct
from collections.abc import Sequence

import msgspec

from protocol.cards import Card, deck_for, in_order


def _digest(size: int, *parts: object) -> bytes:
    return hashlib.shake_256(msgspec.json.encode(parts)).digest(size)


def hash_of(seed: str) -> str:
    """Published while the seed is secret, it proves later that the seed was not changed."""
    return hashlib.sha256(seed.encode()).hexdigest()


def set_id(seed_hash: str, pairing: Sequence[str], set_number: int) -> str:
    return _digest(8, "set", seed_hash, pairing, set_number).hex()


def game_id(seed: str, set_id: str, rotation: int, seat: int) -> str:
    """The `game` field of one seat's requests. It does not tell a bot which games share their deals."""
    return _digest(8, "game", seed, set_id, rotation, seat).hex()


def shuffle(seed: str, set_id: str, players: int, hand_number: int) -> list[Card]:
    """The deck for one hand, top card first: the cards sorted by a 64-bit key each."""
    deck = deck_for(players)
    keys = struct.unpack(f">{len(deck)}Q", _digest(8 * len(deck), "deal", seed, set_id, hand_number))
    return [deck[position] for position in sorted(range(len(deck)), key=keys.__getitem__)]


def dealer_of(players: int, hand_number: int) -> int:
    return (hand_number - 2) % players


def deal(deck: Sequence[Card], players: int, dealer: int) -> list[list[Card]]:
    """One card at a time, starting at the dealer's left."""
    return [in_order(deck[(seat - dealer - 1) % players :: players]) for seat in range(players)]
