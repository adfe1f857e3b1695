"""A record as one row for each decision that a bot was asked for, to train on."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw, Struct, structs

from protocol.messages import Decision, FaultKind, Move, Question
from protocol.rules import Rules
from referee.game.records import Record
from referee.game.replay import Replay
from referee.report.spreadsheet import spreadsheet_lines

_BY_SIDE = ("scores", "bags", "forfeited")
_BY_SEAT = ("bids", "blind", "tricks_won")
_encode = msgspec.json.Encoder().encode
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


def rows_of(record: Record, bot: str | None = None) -> Iterator[Row]:
    """The record is trusted: `check_play` checks one."""
    replay = Replay(record)
    game = replay.game
    for made in replay.decisions():
        seat, question, _ = made.turn
        if bot not in (None, record.seats[seat]):
            continue
        side = seat % record.rules.sides
        after = record.hands[game.hand.number - 1].scores
        yield Row(
            record.id,
            record.seats[seat],
            seat,
            game.hand.number,
            game.hand.moves,
            question,
            made.move,
            made.fault.kind if made.fault else None,
            after[side] - game.scores[side] if after else None,
            record.result.places[side],
            Raw(replay.views.request(made.turn)),
        )


def as_jsonl(rows: Iterable[Row]) -> Iterator[bytes]:
    return (_encode(row) + b"\n" for row in rows)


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
