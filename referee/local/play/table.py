"""A person's games against bots. Nothing moves until the page asks, so the page sets the pace."""

from functools import partial
from itertools import count

import msgspec

from protocol.messages import Decision, LastFault, Move, Question
from protocol.tricks import winning_position
from referee.errors import BadInput, Conflict
from referee.game import deals
from referee.game.game import Game, default_move
from referee.game.hand import Turn
from referee.game.records import Origin, Record
from referee.game.sets import SetGame
from referee.game.views import Views
from referee.hosting.conditions import Conditions
from referee.local.play.bot_seats import BotSeats, told_apart
from referee.local.play.saved_games import SavedGames
from referee.local.play.view import PERSON, ScoredHand, SeenHand, SeenStep, View, seen_step, seen_turn
from referee.table.replies import BotFault
from referee.table.timing import summarise


class PersonTable:
    """Its caller makes one call at a time."""

    def __init__(
        self, name: str, bots: BotSeats, conditions: Conditions, seed: str, saved: SavedGames
    ) -> None:
        self.rules, self._deadline_ms = conditions.rules, conditions.deadline_ms
        self.seats = [name, *bots.names]
        # A record has one name for each side.
        partners = [dict.fromkeys(self.seats[side :: self.rules.sides]) for side in range(self.rules.sides)]
        self.side_names = told_apart(["+".join(names) for names in partners])
        if self.rules.players == self.rules.sides:
            self.seats = self.side_names
        self.saved = saved
        self.at = 0
        self._bots, self._seed = bots, seed
        self._new_game()

    def view(self) -> View:
        game, hand, turn = self._game, self._hand, self._turn()
        unseen = turn is not None and turn[1] == "blind"
        dealt = [[*cards] if seat == PERSON and not unseen else [] for seat, cards in enumerate(hand.dealt)]
        scored = self.sheet()[hand.number - 1 :]
        points, scores = (scored[0].points, scored[0].scores) if scored else (None, None)
        return View(
            self.at,
            self.seats,
            self.rules.sides,
            self.rules.hand_size,
            SeenHand(hand.number, hand.dealer, dealt, [*self._steps], points, scores),
            turn and seen_turn(hand, turn),
            [*game.scores],
            [*game.forfeited],
            game.result is not None,
        )

    def sheet(self) -> list[ScoredHand]:
        rows, before = [], [0] * self.rules.sides
        for past, recorded in zip(self._game.history, self._game.hands):
            points = [now - then for now, then in zip(past.scores, before)]
            rows.append(
                ScoredHand(past.bids, past.blind, past.tricks_won, points, past.scores, recorded.bags)
            )
            before = past.scores
        return rows

    def decision(self) -> tuple[Question, Decision]:
        """What a bot in the person's seat would be sent now."""
        turn = self._persons_turn()
        return turn[1], msgspec.json.decode(self._dealt.views.request(turn), type=Decision)

    def move(self, move: Move) -> None:
        turn = self._persons_turn()
        # True equals 1, but it is no bid.
        if move not in turn[2] or type(move) is not type(turn[2][0]):
            raise BadInput(f"That move is not legal now. Choose from {', '.join(map(str, turn[2]))}.")
        self._make(turn, move)

    def advance(self) -> None:
        """Make another seat's move or, after a hand, go on to the next hand or game."""
        if not (turn := self._turn()):
            self._go_on()
        elif turn[0] == PERSON:
            raise Conflict("It is your turn.")
        elif self._game.mover(turn) != "bot":
            self._make(turn, default_move(turn))
        else:
            request = self._dealt.views.request(turn)
            answer, seconds = self._bots.move(self._hand, turn, request, self._deadline_ms)
            if isinstance(answer, BotFault):
                self._make(turn, default_move(turn), answer)
            else:
                self._seconds[turn[0]].append(seconds)
                self._make(turn, answer)

    def save(self) -> Record | None:
        """The record of the game, if it is over. A save that failed is tried again."""
        if self._game.result is None:
            return None
        record = self._dealt.record([summarise(seconds) for seconds in self._seconds])
        self.saved.add(record)
        return record

    def _turn(self) -> Turn | None:
        """The game deals its next hand at once, but the table shows the last one until the person goes on."""
        return self._game.turn if self._game.hand.number == self._hand.number else None

    def _persons_turn(self) -> Turn:
        turn = self._turn()
        if not turn or turn[0] != PERSON:
            raise Conflict("It is not your turn.")
        return turn

    def _make(self, turn: Turn, move: Move, fault: BotFault | None = None) -> None:
        game, hand, seat = self._game, self._hand, turn[0]
        step = seen_step(hand, turn, game.mover(turn), move, fault)
        if turn[1] == "play" and len(trick := [*hand.trick.cards, str(move)]) == self.rules.players:
            step.winner = (hand.trick.leader + winning_position(trick)) % self.rules.players
        if fault:
            game.fault(fault.kind, fault.detail)
            game.last_fault[seat] = LastFault(fault.kind, fault.private_detail)
            step.forfeits = game.forfeited[seat % self.rules.sides]
        else:
            game.advance(move)
        self._steps.append(step)
        self.at += 1
        if game.result:
            for other in range(1, self.rules.players):
                if not game.forfeited[other % self.rules.sides]:
                    self._bots.tell_end(other, self._dealt.views.end(other), self._deadline_ms)
            self.save()

    def _go_on(self) -> None:
        if self.save():
            self._new_game()
        else:
            self._show_hand()
        self.at += 1

    def _new_game(self) -> None:
        """It takes the first deals of the seed that are not in the file. An odd set is seated in order."""
        seed, rules = self._seed, self.rules
        origins = (Origin(deals.hash_of(seed), (*self.side_names,), number, 0, 1) for number in count(1, 2))
        games = (SetGame(seed, origin, rules, self._deadline_ms) for origin in origins)
        dealt = self._dealt = next(game for game in games if game.id not in self.saved.ids)
        # A person plays even a forced card, and sees the others' one by one.
        dealt.game = Game(rules, partial(deals.shuffle, seed, dealt.set_id, rules.players), every_turn=True)
        dealt.views = Views(dealt.game, dealt.game_ids, self._deadline_ms)
        self._game = dealt.game
        self._seconds: list[list[float]] = [[] for _ in self.seats]
        self._show_hand()

    def _show_hand(self) -> None:
        self._hand = self._game.hand
        self._steps: list[SeenStep] = []
