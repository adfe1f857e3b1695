"""Tallies files of records that may come from anywhere, and refuses games that do not belong in one table."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw, structs

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.records import Summary
from referee.ratings.tally import Tally, tally_of

_NO_RULES = Raw(b"null")


class RatedGame(Summary):
    rules: Raw = _NO_RULES
    """Nearly always the same bytes for every game, so it is decoded only when they are new."""


class Results:
    def __init__(self, files: Iterable[tuple[str, Iterable[RatedGame]]]) -> None:
        """`files` gives the name and the games of each."""
        self._first_seen: dict[str, tuple[object, str]] = {}
        self._seen: set[object] = set()
        self._kinds: set[tuple[int, bytes]] = set()
        self.tally = Tally()
        for name, games in files:  # apart, because two files may use one id for different sets
            self.tally.merge(tally_of(self._checked(name, games)))

    def _checked(self, name: str, games: Iterable[RatedGame]) -> Iterator[RatedGame]:
        for number, game in enumerate(games, 1):
            if game.id is not None:
                if (key := (game.id, game.set, game.seats)) in self._seen:
                    raise BadInput(
                        f"The game {game.id} in {name} appears twice, and it must count only once."
                    )
                self._seen.add(key)
            if (kind := (len(game.seats), bytes(game.rules))) not in self._kinds:
                self._kinds.add(kind)
                self._check_like_the_others(game, f"game {number:,} of {name}")
            yield game

    def _check_like_the_others(self, game: RatedGame, where: str) -> None:
        try:
            rules = msgspec.json.decode(game.rules, type=Rules | None)
        except msgspec.DecodeError as error:
            raise BadInput(f"The rules in {where} are not valid: {error}.") from None
        for key, value in ((structs.asdict(rules) if rules else {}) | {"players": len(game.seats)}).items():
            before, first = self._first_seen.setdefault(key, (value, where))
            if before != value:
                raise BadInput(
                    f"Games under different rules or table sizes cannot be rated together: {key} is {before} in "
                    f"{first}, but {value} in {where}. Rate each kind from a file of its own."
                )
