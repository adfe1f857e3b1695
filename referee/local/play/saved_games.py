"""The file that a person's finished games are added to."""

from pathlib import Path

import msgspec
from msgspec import Struct

from referee.errors import BadInput
from referee.game.records import Record
from referee.local.folder import LeagueFolder
from referee.record_lines import read_record_lines


class _Id(Struct):
    id: str


class SavedGames:
    def __init__(self, path: Path) -> None:
        """Any trouble with the folder is found now, and not after the game."""
        self._folder = LeagueFolder(path)
        self.path = self._folder.games
        if (path / "league.json").exists():
            raise BadInput(
                f"{path} holds a league, whose games must not mix with yours: choose another --out."
            )
        path.mkdir(parents=True, exist_ok=True)
        self._folder.sync()
        lines = list(read_record_lines(self.path, _Id))
        if lines and not lines[-1].ended:
            self._folder.append([])
        self.ids = {line.record.id for line in lines}
        self.added = 0

    def add(self, record: Record) -> None:
        if record.id not in self.ids:
            self._folder.append([msgspec.json.encode(record)])
            self.ids.add(record.id)
            self.added += 1
            self._folder.sync()
