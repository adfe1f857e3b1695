"""Stores a duel's sets as they count: in the order of their numbers, and none after the verdict."""

from collections.abc import Callable

from referee.league.batch import PlayedSet
from referee.league.formats.duel import Duel

Store = Callable[[PlayedSet], None]


def in_order(duel: Duel, store: Store) -> Store:
    early: dict[int, PlayedSet] = {}

    def store_counted(played: PlayedSet) -> None:
        early[played.set_number] = played
        for number in sorted(number for number in early if number <= duel.sets):
            store(early.pop(number))

    return store_counted
