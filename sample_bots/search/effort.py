"""How much to search. It depends on the request alone, unless the machine is too busy to keep up."""

import os
import sys
from collections.abc import Callable
from hashlib import blake2b
from math import ceil
from time import monotonic

import msgspec
import numpy as np
from numpy.random import Generator, default_rng

from protocol.messages import Decision
from sample_bots.search.masks import Array


def _full_effort_ms() -> int:
    setting = os.environ.get("PIKK_SEARCH_MS") or "500"
    if not setting.isdecimal() or int(setting) < 1:
        sys.exit(f"PIKK_SEARCH_MS is {setting!r}, but it must be a whole number of milliseconds, from 1.")
    return int(setting)


FULL_EFFORT_MS = _full_effort_ms()
"""A longer deadline than this buys no more search."""

MS_A_TRICK = 12.5
"""The deadline that it takes to search one more trick. Few playouts cost nearly as much as many, so a short
deadline has to save on their length too."""

PLAYOUTS_A_MS = 8
"""For each millisecond of the deadline."""

ROUND = 4000
"""The most playouts at once. Each round has a fixed cost, but a larger one would be hard to stop in time."""

LAST_START, LAST_MOMENT = 0.25, 0.5
"""The shares of the deadline after which no round is begun, and a round is given up."""


class OutOfTimeError(Exception):
    pass


class Effort:
    def __init__(self, decision: Decision) -> None:
        self._began = monotonic()
        self._decision = decision
        self._ms = min(decision.deadline_ms, FULL_EFFORT_MS)
        self.reaches_the_end = (decision.rules.hand_size - len(decision.tricks)) * MS_A_TRICK <= self._ms
        position = (decision.game, decision.hand_number, decision.cards, decision.offer, decision.trick)
        seed = blake2b(msgspec.json.encode(position), digest_size=8).digest()
        self.random: Generator = default_rng(int.from_bytes(seed))

    def check_clock(self, share: float = LAST_MOMENT) -> None:
        if monotonic() - self._began > share * self._decision.deadline_ms / 1000:
            raise OutOfTimeError

    def best(self, options: int, trial: Callable[[Array, int], Array], weight: int = 1) -> int | None:
        """The best of some numbered options, or None if there is no time to try any.

        `trial` gives the worth of some options, by option and deal, in a number of new deals. Options
        that are clearly behind drop out, which leaves more deals for the close ones.
        """
        budget = weight * PLAYOUTS_A_MS * self._ms
        rounds = ceil(budget / ROUND)
        alive = np.arange(options)
        worths = np.zeros((options, 0), dtype=np.float32)
        try:
            for _ in range(rounds):
                worths = np.hstack((worths, trial(alive, max(8, budget // rounds // len(alive)))))
                behind = worths[worths.mean(axis=1).argmax()] - worths
                close = behind.mean(axis=1) <= 3 * behind.std(axis=1) / np.sqrt(worths.shape[1])
                alive, worths = alive[close], worths[close]
                if len(alive) == 1:
                    break
                self.check_clock(LAST_START)
        except OutOfTimeError:
            pass
        return int(alive[worths.sum(axis=1).argmax()]) if worths.size else None
