"""Keeps reviews in a folder beside the records, where the replay finds them.

A review is filed under a hash of its game, so it is never shown on another game that has the same id.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from referee.game.records import Record
from referee.local.review.mistakes import SeatReview

FOLDER = "pikk-reviews"


def save_reviews(records: Path, record: Record, reviews: list[SeatReview]) -> None:
    for review in reviews:
        path = _path(records, record, review.seat)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(msgspec.json.encode(review))


def stored_reviews(records: Path, record: Record) -> list[SeatReview]:
    """A damaged one is left out. Reviewing the game again replaces it."""
    reviews = []
    for seat in range(record.rules.players):
        with suppress(OSError, ValueError, RecursionError):
            review = msgspec.json.decode(_path(records, record, seat).read_bytes(), type=SeatReview)
            reviews += [review] if review.seat == seat else []
    return reviews


def _path(records: Path, record: Record, seat: int) -> Path:
    game = msgspec.json.encode((record.id, record.rules, record.hands))
    return records.parent / FOLDER / f"{hashlib.sha256(game).hexdigest()[:24]}-{seat}.json"
