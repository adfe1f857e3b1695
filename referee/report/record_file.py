"""A file of game records, read one game at a time. Only each game's id, bots and place in the file are kept."""

from array import array
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from referee.errors import BadInput, NotFound
from referee.game.records import Record
from referee.game.replay import WrongRecord
from referee.game.verify import check_play
from referee.record_lines import TornLine, read_record_lines


class _Label(Struct, gc=False):
    id: str
    set: str
    seats: list[str] = []


_record = msgspec.json.Decoder(Record).decode


class RecordFile:
    """Games are numbered from 1, in the file's order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._starts, self._ends = array("q"), array("q")
        self._ids: list[str] = []
        self._sets: defaultdict[str, list[int]] = defaultdict(list)
        self.bots: dict[str, array[int]] = {}
        """The numbers of each bot's games."""
        if path.exists() and not path.is_file():
            raise BadInput(f"{path} is not a file: name the records themselves, such as games.jsonl.")
        self._index()
        if not self._ids:
            raise BadInput(f"{path} holds no game records.")

    def __len__(self) -> int:
        return len(self._ids)

    def find(self, game: str) -> int:
        """The number of the game that has this id or, failing that, this number."""
        if game in self._ids:
            return self._ids.index(game) + 1
        if game.isdecimal() and len(game) < 12 and 1 <= int(game) <= len(self):
            return int(game)
        raise NotFound(f"{self.path} has no game {game!r}: give an id, or a number from 1 to {len(self):,}.")

    def known_bot(self, name: str | None) -> str:
        if name not in self.bots:
            wrong = "Name a bot with --bot" if name is None else f"No bot in {self.path} is named {name!r}"
            raise NotFound(f"{wrong}: choose from {', '.join(sorted(self.bots)[:20])}.")
        return name

    def record(self, number: int) -> Record:
        if not 1 <= number <= len(self):
            raise NotFound(f"{self.path} has no game {number}.")
        with self.path.open("rb") as file:
            file.seek(self._starts[number - 1])
            line = file.read(self._ends[number - 1] - self._starts[number - 1])
        try:
            return _record(line)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"Game {number} of {self.path} is not a game record: {error}.") from None

    def checked(self, number: int) -> Record:
        record = self.record(number)
        try:
            check_play(record)
        except WrongRecord as wrong:
            raise BadInput(f"Game {record.id!r} is wrong: {wrong}.") from None
        return record

    def others(self, number: int, record: Record) -> list[int]:
        """The other games of this game's set."""
        return [other for other in self._sets.get(record.set, [])[: record.rules.sides] if other != number]

    def _index(self) -> None:
        try:
            for line in read_record_lines(self.path, _Label):
                self._starts.append(line.start)
                self._ends.append(line.end)
                self._ids.append(line.record.id)
                self._sets[line.record.set].append(len(self._ids))
                for name in {*line.record.seats}:
                    self.bots.setdefault(name, array("q")).append(len(self._ids))
        except TornLine:
            # A league may still be writing its last line, and the games before it can be shown.
            if not self._ids:
                raise
