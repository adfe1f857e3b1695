"""Positions that trip bots up. The real game reaches each one, so a league could send any of them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from secrets import token_hex

from protocol.cards import DECK, SPADES, Card
from protocol.messages import Move, Question
from protocol.rules import Rules
from referee.game.deals import dealer_of, shuffle
from referee.game.game import Game
from referee.game.hand import Hand, Turn
from referee.game.views import Views

_ALL_SPADES = [card for card in DECK if card[1] == SPADES]
# Three players hold 17 cards. These four win the first tricks, and leave only spades to lead.
_TOP_CLUBS = ["AC", "KC", "QC", "JC"]
_NO_CLUBS = [
    "2D",
    "5D",
    "9D",
    "KD",
    "3H",
    "7H",
    "JH",
    "AH",
    "2S",
    "6S",
    "TS",
    "QS",
    "AS",
    "7D",
    "QD",
    "4H",
    "9H",
]
_UNKNOWN: dict[str, object] = {"added_later": {"text": 'a "quote", a } and é', "list": [1.5, None, True, {}]}}


@dataclass(frozen=True)
class Position:
    hand: Hand
    turn: Turn
    body: bytes


@dataclass(frozen=True)
class Situation:
    title: str
    """Follows "It handles"."""
    positions: list[Position]


def situations(players: int, deadline_ms: int) -> Iterator[Situation]:
    """What a bot must handle at this table size."""
    rules, last = Rules(players), players - 1
    reach = partial(_reach, deadline_ms)

    def bid_and_play(
        game: Callable[[], Game], seat: int, bids: Mapping[int, int], hand: int = 1
    ) -> list[Position]:
        return [reach(game(), seat, "bid", bids, hand), reach(game(), seat, "play", bids, hand, tricks=2)]

    plain = partial(_game, rules)
    if players == 2:
        yield Situation("the draw", [reach(plain(), 1, "draw"), reach(plain(), 0, "draw", hand=2)])

    spades = partial(_game, rules, 0, _ALL_SPADES + _TOP_CLUBS)
    lead = reach(spades(), 0, "play", tricks=rules.hand_size - len(_ALL_SPADES))
    yield Situation("a hand of all the spades", [reach(spades(), 0, "bid"), lead])
    yield Situation("a void in the suit led", [reach(_game(rules, 1, _NO_CLUBS), 1, "play")])
    yield Situation("its own nil", [reach(plain(), last, "play", {last: 0}, tricks=1)])
    whose, seat = ("its partner's", 2) if players == 4 else ("an opponent's", 1)
    yield Situation(f"{whose} nil", bid_and_play(plain, seat, {0: 0}))
    yield Situation("a negative score", bid_and_play(plain, last, {last: rules.hand_size}, hand=2))
    yield Situation("unknown fields", [*map(_with_unknown_fields, bid_and_play(plain, 1, {}, hand=2))])

    faulted = plain()
    reach(faulted, 0, "bid")
    faulted.fault("timeout", f"the reply took {deadline_ms + 12} ms, and the deadline is {deadline_ms} ms")
    yield Situation("last_fault being set", [reach(faulted, 0, "play")])

    house = Rules(players, 250, 12, 50, 200, nil_tricks_count=True, bag_limit=5, bag_penalty=50, floor=-200)
    yield Situation("house rules", bid_and_play(partial(_game, house), last, {}))
    if players == 3:
        yield Situation("a side that has forfeited", bid_and_play(partial(_game, rules, absent=[1]), 2, {}))


def blind_nil(players: int, deadline_ms: int) -> Situation:
    """Seat 0 is set in the first hand, which leaves it far enough behind to be asked."""
    rules = Rules(players, blind_nil=200)
    return Situation("/blind", [_reach(deadline_ms, _game(rules), 0, "blind", {0: rules.hand_size}, hand=2)])


def _game(rules: Rules, seat: int = 0, held: Sequence[Card] = (), absent: Sequence[int] = ()) -> Game:
    """The deals never vary, so neither does a failure. `seat` is dealt `held`, as far as a hand has room."""
    players, held = rules.players, held[: rules.hand_size]
    stride = 2 if players == 2 else 1  # a draw uses up two cards

    def deck_of(number: int) -> list[Card]:
        deck = [card for card in shuffle("positions", "", players, number) if card not in held]
        first = (seat - dealer_of(players, number) - 1) % players
        for count, card in enumerate(held):
            deck.insert((first + count * players) * stride, card)
        return deck

    return Game(rules, deck_of, absent)


def _reach(
    deadline_ms: int,
    game: Game,
    seat: int,
    question: Question,
    bids: Mapping[int, int] | None = None,
    hand: int = 1,
    tricks: int = 0,
) -> Position:
    """Play on to the seat's first such turn in that hand, once that many tricks are over. `bids` is for hand 1."""
    while turn := game.turn:
        if turn[:2] == (seat, question) and (game.hand.number, len(game.hand.tricks)) >= (hand, tricks):
            views = Views(game, [token_hex(8)] * game.rules.players, deadline_ms)
            return Position(game.hand, turn, views.request(turn))
        move: Move = turn[2][0]
        if turn[1] == "bid":
            move = bids.get(turn[0], 3) if bids and game.hand.number == 1 else 3
        game.advance(move)
    raise AssertionError(f"The game ended before seat {seat} was asked to {question}.")


def _with_unknown_fields(position: Position) -> Position:
    body = json.loads(position.body)
    for part in (body, body["rules"], body["trick"], *body["tricks"], *body["history"]):
        part |= _UNKNOWN
    return replace(position, body=json.dumps(body, separators=(",", ":")).encode())
