import pytest

from protocol.cards import in_order
from protocol.messages import Decision, PastTrick, Trick
from protocol.rules import Rules
from protocol.tricks import legal_plays, winning_position


def make_position(cards, *, trick="", played=(), bids=None, rules=None, discards="", **fields):
    """Seat 0's decision. `played` holds the finished tricks, each as its leader and its cards."""
    rules = rules or Rules()
    players = rules.players
    cards, trick = in_order(cards.split()), trick.split()
    tricks = [
        PastTrick(leader, text.split(), (leader + winning_position(text.split())) % players)
        for leader, text in played
    ]
    broken = any(card[1] == "S" for past in tricks for card in past.cards)
    defaults = {
        "protocol": 1,
        "game": "test",
        "deadline_ms": 500,
        "rules": rules,
        "seat": 0,
        "dealer": players - 1,
        "hand_number": 1,
        "scores": [0] * rules.sides,
        "bags": [0] * rules.sides,
        "forfeited": [False] * rules.sides,
        "history": [],
        "cards": cards,
        "bids": bids or [None] * players,
        "blind": [False] * players,
        "tricks_won": [sum(past.winner == seat for past in tricks) for seat in range(players)],
        "tricks": tricks,
        "trick": Trick(-len(trick) % players, trick),
        "spades_broken": broken,
        "legal": legal_plays(cards, trick, broken),
        "last_fault": None,
        "discards": discards.split() if players == 2 else None,
    }
    return Decision(**defaults | fields)


@pytest.fixture
def position():
    return make_position
