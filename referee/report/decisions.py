"""A record as one row for each decision that a bot was asked for, to train on."""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec
from msgspec import Raw, Struct, structs

from protocol.messages import Decision, FaultKind, Move, Question
from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.records import Record
from referee.game.replay import Replay, WrongRecord
from referee.game.verify import checked_moves
from referee.report.spreadsheet import spreadsheet_lines

_BY_SIDE = ("scores", "bags", "forfeited")
_BY_SEAT = ("bids", "blind", "tricks_won")
_encode = msgspec.json.Encoder().encode
_encode_lines = msgspec.json.Encoder().encode_lines
_decision = msgspec.json.Decoder(Decision).decode


class Row(Struct, gc=False):
    game: str
    bot: str
    seat: int
    hand: int
    move_number: int
    question: Question
    move: Move
    """After a fault, the move that the referee made instead."""
    fault: FaultKind | None
    hand_points: int | None
    """For this seat's side. None if a forfeit cut the hand short."""
    place: int
    request: Raw


def rows_of(record: Record, bot: str | None = None) -> list[Row]:
    """Raises `WrongRecord` for a game that does not follow the rules."""
    replay, rows = Replay(record), []
    game, seats, request = replay.game, record.seats, replay.views.request
    for made in checked_moves(replay):
        seat, question, _ = turn = made.turn
        if made.by == "bot" and bot in (None, seats[seat]):
            hand, fault = game.hand, made.fault.kind if made.fault else None
            rows.append(
                Row(
                    record.id,
                    seats[seat],
                    seat,
                    hand.number,
                    hand.moves,
                    question,
                    made.move,
                    fault,
                    None,
                    0,
                    Raw(request(turn)),
                )
            )
    scores = [[0] * record.rules.sides, *(hand.scores for hand in record.hands)]
    for row in rows:
        side, before, after = row.seat % record.rules.sides, scores[row.hand - 1], scores[row.hand]
        row.hand_points, row.place = (
            after[side] - before[side] if before and after else None,
            record.result.places[side],
        )
    return rows


def exported(file: str, bot: str | None, csv: bool, record: Record) -> tuple[list[str], bytes]:
    """A game's bots, and its lines of the export."""
    try:
        rows = rows_of(record, bot) if bot is None or bot in record.seats else []
    except WrongRecord as wrong:
        raise BadInput(f"Game {record.id!r} of {file} is wrong: {wrong}.") from None
    return record.seats, b"".join(islice(as_csv(rows), 1, None)) if csv else _encode_lines(rows)


def as_csv(rows: Iterable[Row]) -> Iterator[bytes]:
    """The columns are the same at every size of table."""
    headers = [
        *Row.__struct_fields__[:-1],
        *("dealer", "cards", "legal", "trick_leader", "trick", "spades_broken", "offer", "discards"),
        *(f"{field}_{side}" for field in _BY_SIDE for side in range(3)),
        *(f"{field}_{seat}" for field in _BY_SEAT for seat in range(4)),
        *("tricks", "history", "last_fault", "deadline_ms"),
        *(f"rule_{rule}" for rule in Rules.__struct_fields__),
    ]
    return spreadsheet_lines(headers, map(_cells, rows))


def _cells(row: Row) -> list[object]:
    sent = _decision(row.request)
    cells = [
        *structs.astuple(row)[:-1],
        sent.dealer,
        " ".join(sent.cards),
        " ".join(str(_plain(move)) for move in sent.legal),
        sent.trick.leader,
        " ".join(sent.trick.cards),
        sent.spades_broken,
        sent.offer,
        " ".join(sent.discards or ()),
        *(value for field in _BY_SIDE for value in [*getattr(sent, field), None][:3]),
        *(value for field in _BY_SEAT for value in [*getattr(sent, field), None, None][:4]),
        _encode(sent.tricks).decode(),
        _encode(sent.history).decode(),
        sent.last_fault and sent.last_fault.kind,
        sent.deadline_ms,
        *structs.astuple(sent.rules),
    ]
    return [_plain(cell) for cell in cells]


def _plain(value: object) -> object:
    return int(value) if isinstance(value, bool) else value
