"""A decision as numbers, and moves as numbered actions. Both have one layout for every table size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pikk.hidden_cards import played_by_seat
from protocol.cards import DECK, SUITS, Card
from protocol.messages import Decision, Move, Question

MOST_TRICKS = 17
MOST_SEATS = 4

ACTIONS: tuple[tuple[Question, Move], ...] = (
    *(("play", card) for card in DECK),
    *(("bid", bid) for bid in range(MOST_TRICKS + 1)),
    ("draw", False),
    ("draw", True),
    ("blind", False),
    ("blind", True),
)
_ACTION_OF = {action: number for number, action in enumerate(ACTIONS)}
_QUESTIONS = ("play", "bid", "draw", "blind")

SHAPES: dict[str, tuple[int, ...]] = {
    "cards": (len(DECK),),
    "offer": (len(DECK),),
    "discards": (len(DECK),),
    "trick": (MOST_SEATS, len(DECK)),
    "played": (MOST_SEATS, len(DECK)),
    "voids": (MOST_SEATS, 4),
    "bids": (MOST_SEATS, MOST_TRICKS + 1),
    "blind": (MOST_SEATS,),
    "tricks_won": (MOST_SEATS,),
    "scores": (MOST_SEATS,),
    "bags": (MOST_SEATS,),
    "dealer": (MOST_SEATS,),
    "leader": (MOST_SEATS,),
    "question": (len(_QUESTIONS),),
    "spades_broken": (1,),
    "hand_number": (1,),
}
_LAYOUT = np.dtype([(part, np.float32, shape) for part, shape in SHAPES.items()])
SIZE = _LAYOUT.itemsize // 4
LIMIT = 4.0
"""Scores are shares of the target, and are cut off at this size."""


def question_of(decision: Decision) -> Question | None:
    if not decision.legal:
        return None
    if isinstance(decision.legal[0], bool):
        return "draw" if decision.offer else "blind"
    return "play" if isinstance(decision.legal[0], str) else "bid"


def parts_of(observation: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
    """The named parts of an observation, as views of it."""
    parts = observation.view(_LAYOUT)[0]
    return {part: parts[part] for part in SHAPES}


def observation_of(decision: Decision) -> dict[str, NDArray[Any]]:
    """What `pikk.env` shows a seat. Seats are counted clockwise from that one, which is 0."""
    rules, question = decision.rules, question_of(decision)
    observation, mask = np.zeros(SIZE, np.float32), np.zeros(len(ACTIONS), np.int8)
    part = parts_of(observation)
    place = [(seat - decision.seat) % rules.players for seat in range(rules.players)]

    part["cards"][_numbers(decision.cards)] = 1
    part["offer"][_numbers([decision.offer] if decision.offer else [])] = 1
    part["discards"][_numbers(decision.discards or [])] = 1
    for position, card in enumerate(_numbers(decision.trick.cards)):
        part["trick"][place[(decision.trick.leader + position) % rules.players], card] = 1
    for seat, (played, voids) in enumerate(zip(*played_by_seat(decision))):
        at, side, bid = place[seat], seat % rules.sides, decision.bids[seat]
        part["played"][at, _numbers(played)] = 1
        part["voids"][at] = [suit in voids for suit in SUITS]
        if bid is not None:
            part["bids"][at, bid] = 1
        part["blind"][at] = decision.blind[seat]
        part["tricks_won"][at] = decision.tricks_won[seat] / rules.hand_size
        part["scores"][at] = max(-LIMIT, min(LIMIT, decision.scores[side] / rules.target))
        part["bags"][at] = decision.bags[side] / rules.bag_limit
    part["dealer"][place[decision.dealer]] = 1
    part["leader"][place[decision.trick.leader]] = 1
    part["spades_broken"][0] = decision.spades_broken
    part["hand_number"][0] = decision.hand_number / rules.max_hands
    if question:
        part["question"][_QUESTIONS.index(question)] = 1
        mask[[_ACTION_OF[question, move] for move in decision.legal]] = 1
    return {"observation": observation, "action_mask": mask}


def action_of(question: Question, move: Move) -> int:
    return _ACTION_OF[question, move]


def _numbers(cards: list[Card]) -> list[int]:
    return [_ACTION_OF["play", card] for card in cards]
