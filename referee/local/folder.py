"""A league's folder: its settings in `league.json`, and its records, which are only ever appended to."""

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Literal, Self

import filelock
import msgspec
from msgspec import Struct

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.records import Origin, Summary, read_lines


class StoredBot(Struct, frozen=True):
    name: str
    source: str
    fingerprint: str
    isolated: bool


class LeagueFile(Struct, frozen=True):
    format: Literal[1]
    bots: list[StoredBot]
    rules: Rules
    sets: int
    deadline_ms: int
    seed: str
    seed_hash: str
    seed_typed: bool


class StoredGame(Summary, kw_only=True):
    origin: Origin


def read_league_file(path: Path) -> LeagueFile:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=LeagueFile)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is damaged: {error}.") from None


class LeagueFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.games = path / "games.jsonl"
        self._lock = filelock.FileLock(path / ".lock", blocking=False)

    def __enter__(self) -> Self:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise BadInput(f"Another league is being played in {self.path}: choose another --out.") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def settings(self) -> LeagueFile | None:
        if (path := self.path / "league.json").exists():
            return read_league_file(path)
        if self.games.exists() and self.games.stat().st_size:
            raise BadInput(
                f"{self.path} holds games but no league.json to resume from: choose another --out."
            )
        return None

    def write(self, name: str, content: bytes) -> None:
        """Replace a file whole or not at all."""
        draft = self.path / f".{name}.part"
        with draft.open("wb") as file:
            file.write(content)
            os.fsync(file.fileno())
        draft.replace(self.path / name)

    def append(self, records: list[bytes]) -> None:
        with self.games.open("ab") as file:
            file.write(b"\n".join(records) + b"\n")

    def sync(self) -> None:
        with self.games.open("ab") as file:
            os.fsync(file.fileno())

    def stored_sets(self, sides: int) -> Iterator[list[StoredGame]]:
        """The whole sets. What a kill left of one more, at the end of the file, is cut off."""
        self.games.touch()
        read = kept = 0
        unended = False

        def lines() -> Iterator[str]:
            nonlocal read, unended
            with self.games.open("rb") as file:
                for line in file:
                    if not line.endswith(b"\n") and _is_torn(line):
                        return
                    read += len(line)
                    unended = not line.endswith(b"\n")
                    yield line.decode("utf-8-sig", errors="replace")

        games = ((game, read) for game in read_lines(lines(), StoredGame, str(self.games)))
        broken = None
        for set_id, group in groupby(games, key=lambda pair: pair[0].set):
            found, ends = zip(*group)
            rotations = sorted(game.origin.rotation for game in found)
            if broken or len(found) > sides or len({*rotations}) != len(found):
                raise BadInput(
                    f"{self.games} is damaged: set {broken or set_id} does not have its {sides} games."
                )
            if len(found) < sides:
                broken = set_id
            else:
                kept = ends[-1]
                yield list(found)
        os.truncate(self.games, kept)
        if unended and not broken:
            self.append([])


def _is_torn(line: bytes) -> bool:
    """Whether a last line with no end is the start of a record that we were writing."""
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return line[:1] in b"{\0"
    return False
