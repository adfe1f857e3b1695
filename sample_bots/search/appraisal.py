"""What a hand looks worth at a glance. It stands in for the bidding of players whose methods are unknown."""

import numpy as np

from protocol.rules import Rules
from sample_bots.search.masks import HOLDS, LENGTH, TRUMP, Array, length

_FROM_THE_TOP = HOLDS[::-1]
_GAPS_ABOVE = np.cumsum(1 - _FROM_THE_TOP, axis=0, dtype=np.int16)
_HELD_BELOW = np.cumsum(HOLDS, axis=0, dtype=np.int16) - HOLDS


def _honours(worths: tuple[float, ...], unguarded: float) -> Array:
    """From the ace down. An honour is guarded if it can outwait the higher cards that are missing."""
    total: Array = np.zeros(len(LENGTH), dtype=np.float32)
    for place, worth in enumerate(worths):
        supported = place > _GAPS_ABOVE[place]
        total += worth * _FROM_THE_TOP[place] * (np.where(place < LENGTH, 1, unguarded) + 0.1 * supported)
    return total


def _danger(fading: float) -> Array:
    """High cards threaten a nil, and each lower card beside them puts the threat off for a round."""
    height = np.maximum(0, np.arange(13, dtype=np.float32)[:, None] - 2 * _HELD_BELOW) / 12
    fade = (fading ** np.arange(13)).astype(np.float32)
    result: Array = (HOLDS * height**2 * fade[_HELD_BELOW]).sum(axis=0)
    return result


SIDE_DANGER = _danger(0.7)
_TRUMP_DANGER = _danger(1) * 1.5 + 2 * HOLDS[-1] + np.maximum(0, LENGTH - 3).astype(np.float32)

_SIDE_TRICKS = {
    2: _honours((1, 0.8, 0.55, 0.3, 0.15), 0.4),
    3: _honours((1, 0.8, 0.5, 0.2), 0.3) * np.minimum(1, 1.5 - LENGTH / 12, dtype=np.float32),
    4: _honours((1, 0.65, 0.25), 0.3) * np.minimum(1, 1.35 - LENGTH / 11, dtype=np.float32),
}
_TRUMP_TRICKS = {
    players: _honours((0.75, 0.6, 0.45, 0.25, 0.1), 0.4)
    + (0.22 * LENGTH + 0.55 * np.maximum(0, LENGTH - usual)).astype(np.float32)
    for players, usual in ((2, 4), (3, 4), (4, 3))
}
_BASE = {2: 0.1, 3: 0.6, 4: 0.0}

NIL_DANGER = 1.0
"""A player with a partner bids nil on about this much danger, or less."""


def tricks(hand: Array, players: int) -> Array:
    sides, trumps = hand[:TRUMP], hand[TRUMP]
    shortness = np.maximum(0, (4 if players == 3 else 3) - length(sides)).sum(axis=0, dtype=np.int16)
    ruffs = np.minimum(shortness, length(trumps))
    honours = _SIDE_TRICKS[players].take(sides).sum(axis=0) + _TRUMP_TRICKS[players].take(trumps)
    result: Array = honours + np.float32(0.35) * ruffs + _BASE[players]
    return result


def danger(hand: Array) -> Array:
    result: Array = SIDE_DANGER.take(hand[:TRUMP]).sum(axis=0) + _TRUMP_DANGER.take(hand[TRUMP])
    return result


def usual_bid(hand: Array, rules: Rules, may_bid_nil: Array | bool = True) -> Array:
    bids = np.clip(tricks(hand, rules.players), 1, rules.hand_size).astype(np.int16)
    if rules.players == 4 and rules.nil >= 50:
        bids *= ~((danger(hand) < NIL_DANGER) & (bids < 3) & may_bid_nil)
    return bids
