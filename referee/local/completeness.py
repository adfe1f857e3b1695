"""Finds the sets that a finished league's records lack."""

from collections.abc import Iterator

from msgspec import Struct

from protocol.messages import Info
from referee.game.deals import set_id
from referee.game.records import Places, Record, Summary
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant
from referee.league.plan import Plan
from referee.league.planner import Planner
from referee.local.folder import LeagueFile, LeagueFolder


class _DuelReport(Struct):
    games: int


class _Progress(Struct):
    games_done: int
    seed: str | None


class _StandingsReport(Struct):
    league: _Progress


class Completeness:
    def __init__(self, folder: LeagueFolder, file: LeagueFile) -> None:
        duel, report = folder.read("duel.json", _DuelReport), folder.read("standings.json", _StandingsReport)
        # A folder of release 0.1.0 says that it is finished only by publishing its seed.
        published = report.league.games_done if report and report.league.seed == file.seed else 0
        self.games_played = duel.games if duel else file.finished_games or published
        """0 if the league has not finished."""
        entrants = tuple(Entrant(bot.name, Source("sample", ""), Info(1)) for bot in file.bots)
        conditions, sets = Conditions(file.rules, file.deadline_ms), duel.games // 2 if duel else file.sets
        self._planner = Planner(Plan("", entrants, conditions, sets, ((1, file.seed),)))
        self._seed_hash = file.seed_hash
        self._open: dict[str, list[Summary]] = {}

    def add(self, record: Record) -> None:
        """Count a game that has been verified."""
        origin = record.origin
        assert origin
        games = self._open.setdefault(record.set, [])
        games.append(
            Summary(record.set, (*record.seats,), Places((*record.result.places,)), absent=(*record.absent,))
        )
        if len(games) == record.rules.sides:
            self._planner.restore(origin.pairing, origin.set_number, origin.round, self._open.pop(record.set))

    def missing(self) -> Iterator[str]:
        for pairing, number in self._planner.missing_sets():
            key = set_id(self._seed_hash, pairing, number)
            lack = "lacks a game" if key in self._open else "is missing"
            yield f"Set {key!r} {lack}: it is set {number:,} of {' against '.join(pairing)}."
