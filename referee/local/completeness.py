"""Finds the sets that a finished league's records lack."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from referee.game.deals import set_id
from referee.game.records import Origin
from referee.league.pairings import Pairing, rounds
from referee.local.folder import LeagueFile, LeagueFolder


class _DuelReport(Struct):
    games: int


class Completeness:
    def __init__(self, folder: LeagueFolder, file: LeagueFile) -> None:
        duel = folder.read("duel.json", _DuelReport)
        self.games_played = duel.games if duel else folder.games_finished(file)
        """0 if the league has not finished."""
        self._file, self._sets = file, duel.games // 2 if duel else file.sets
        self._found: Counter[tuple[Pairing, int]] = Counter()

    def add(self, origin: Origin) -> None:
        self._found[origin.pairing, origin.set_number] += 1

    def missing(self) -> Iterator[str]:
        file = self._file
        for pairing, sets in self._sets_played():
            for number in range(1, sets + 1):
                if (found := self._found[pairing, number]) < file.rules.sides:
                    # With several seeds, the id of a set that is gone cannot be known.
                    key = "" if file.extensions else f" Its id is {set_id(file.seed_hash, pairing, number)}."
                    lack = "lacks a game" if found else "is missing"
                    yield f"Set {number:,} of {' against '.join(pairing)} {lack}.{key}"

    def _sets_played(self) -> Iterator[tuple[Pairing, int]]:
        file, names = self._file, dict(enumerate(self._file.names))
        if file.finished_sets is None:
            yield from (
                (pairing, self._sets) for round_ in rounds(file.names, file.rules.sides) for pairing in round_
            )
        for numbers, sets in (file.finished_sets or {}).items():
            yield tuple(names.get(int(number), "?") for number in numbers.split() if number.isdecimal()), sets
