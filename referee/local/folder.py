"""A league's folder: its settings in `league.json`, and its records, which are only ever appended to."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Literal, Self, TypeVar

import filelock
import msgspec
from msgspec import Struct

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.records import Origin, Summary
from referee.league.settings import Schedule
from referee.record_lines import RecordLine, TornLine, read_record_lines

Shape = TypeVar("Shape")


class StoredBot(Struct, frozen=True):
    name: str
    source: str
    fingerprint: str
    isolated: bool
    files: dict[str, str] = {}
    """The hash of each file that it is made of, by its path from the bot's folder."""


class Extension(Struct, frozen=True):
    """From this round on, a league that was made to go on is dealt from this seed."""

    first_round: int
    seed: str


class LeagueFile(Struct, frozen=True):
    format: Literal[1]
    bots: list[StoredBot]
    rules: Rules
    sets: int
    deadline_ms: int
    seed: str
    seed_hash: str
    seed_typed: bool
    finished_games: int | None = None
    """How many games it had when it finished."""
    finished_sets: dict[str, int] | None = None
    """And, unless it was a plain round robin, how many sets for each pairing, by the bots' numbers in `bots`."""
    schedule: Schedule = Schedule()
    extensions: tuple[Extension, ...] = ()

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self.bots]

    @property
    def seeds(self) -> tuple[tuple[int, str], ...]:
        return (1, self.seed), *((extension.first_round, extension.seed) for extension in self.extensions)


class _Progress(Struct):
    games_done: int
    seed: str | None


class _StandingsReport(Struct):
    league: _Progress


class StoredGame(Summary, kw_only=True):
    origin: Origin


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

    def read(self, name: str, shape: type[Shape]) -> Shape | None:
        if not (path := self.path / name).exists():
            return None
        try:
            return msgspec.json.decode(path.read_text("utf-8-sig"), type=shape)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is damaged: {error}.") from None

    def league_file(self) -> LeagueFile | None:
        return self.read("league.json", LeagueFile)

    def games_finished(self, file: LeagueFile) -> int:
        """0 if the league has not finished. One of release 0.1.0 says that it has only by publishing its seed."""
        if file.finished_games:
            return file.finished_games
        report = self.read("standings.json", _StandingsReport)
        return report.league.games_done if report and report.league.seed == file.seeds[-1][1] else 0

    def league_to_resume(self) -> LeagueFile | None:
        if file := self.league_file():
            return file
        if self.games.exists() and self.games.stat().st_size:
            raise BadInput(
                f"{self.path} holds games but no league.json to resume from: choose another --out."
            )
        return None

    def save(self, file: LeagueFile) -> None:
        """Only its owner can read it, because it holds the seed."""
        self.write("league.json", msgspec.json.format(msgspec.json.encode(file)) + b"\n", 0o600)

    def write(self, name: str, content: bytes, mode: int = 0o666) -> None:
        """Replace a file whole or not at all."""
        draft = self.path / f".{name}.part"
        draft.unlink(missing_ok=True)
        draft.touch(mode)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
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
        last = broken = None
        for set_id, group in groupby(self._lines(), key=lambda line: line.record.set):
            lines = list(group)
            rotations = {line.record.origin.rotation for line in lines}
            if broken or len(lines) > sides or len(rotations) != len(lines):
                raise BadInput(
                    f"{self.games} is damaged: set {broken or set_id} does not have its {sides} games."
                )
            if len(lines) < sides:
                broken = set_id
            else:
                last = lines[-1]
                yield [line.record for line in lines]
        os.truncate(self.games, last.end if last else 0)
        if last and not last.ended:
            self.append([])

    def _lines(self) -> Iterator[RecordLine[StoredGame]]:
        with suppress(TornLine):
            yield from read_record_lines(self.games, StoredGame)
