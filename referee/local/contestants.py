"""From what a person typed to bots that are up and can play, before any game."""

import queue
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from protocol.messages import Info
from protocol.rules import Rules
from referee.errors import BadInput, BotDown
from referee.hosting.arguments import default_name, parse_source, split_name
from referee.hosting.conditions import Conditions
from referee.hosting.cores import usable_cores
from referee.hosting.machine import Machine
from referee.hosting.pool import Booking
from referee.hosting.remote import greet_url
from referee.hosting.sources import SAMPLES, Source
from referee.league.batch import Entrant
from referee.league.settings import check_entrants
from referee.validation import MAX_NAME, check_name


class Contestant(Struct, frozen=True):
    name: str
    source: Source
    name_from_url: bool = False
    """The name is made from a URL, and gives way to the one that the bot reports."""


def parse_contestants(bots: Sequence[str], rules: Rules, folder: Path | None = None) -> list[Contestant]:
    """With no bot named, the sample bots play. Paths and commands start from `folder`."""
    contestants = [parse_contestant(bot, folder) for bot in bots or SAMPLES]
    check_entrants(
        [
            contestant.source.shown if contestant.name_from_url else contestant.name
            for contestant in contestants
        ],
        rules,
    )
    return contestants


def parse_rivals(first: str, second: str) -> list[Contestant]:
    """The two bots of a duel. Namesakes are numbered, unless they are URLs that their paths tell apart."""
    one, other = contestants = [parse_contestant(first), parse_contestant(second)]
    paths_differ = one.name_from_url and other.name_from_url and one.source.shown != other.source.shown
    if one.name.casefold() != other.name.casefold() or paths_differ:
        return contestants
    return [
        Contestant(f"{e.name[: MAX_NAME - 2]}-{number}", e.source) for number, e in enumerate(contestants, 1)
    ]


def parse_contestant(bot: str, folder: Path | None = None) -> Contestant:
    name, text = split_name(bot, folder)
    source = parse_source(text, folder)
    if name is not None:
        return Contestant(check_name(name), source)
    return Contestant(check_name(default_name(source)[:MAX_NAME]), source, name_from_url=source.kind == "url")


def greet_all(
    contestants: Sequence[Contestant], league: str, conditions: Conditions, machine: Machine
) -> list[Entrant]:
    """Start or reach every bot. The first that fails ends the wait."""
    results: queue.SimpleQueue[tuple[int, Entrant | Exception]] = queue.SimpleQueue()
    cores = threading.Semaphore(usable_cores())

    def meet(index: int, contestant: Contestant) -> None:
        try:
            if contestant.source.hosted:
                with cores:
                    info, used = machine.greet(
                        Booking(league, contestant.name, contestant.source, conditions)
                    )
                met = Entrant(contestant.name, contestant.source, info, seat_bytes=used)
            else:
                met = Entrant(contestant.name, contestant.source, greet_url(contestant.source, conditions))
            results.put((index, met))
        except BotDown as down:
            where = "" if contestant.source.hosted else f" at {contestant.source.shown}"
            name = "" if contestant.name_from_url else f" {contestant.name}"
            results.put((index, BotDown(f"The bot{name}{where} {str(down).rstrip('.')}.")))
        except Exception as error:
            results.put((index, error))

    for index, contestant in enumerate(contestants):
        threading.Thread(target=meet, args=[index, contestant], daemon=True).start()
    met: dict[int, Entrant] = {}
    while len(met) < len(contestants):
        index, result = results.get()
        if isinstance(result, Exception):
            raise result
        met[index] = result
    names = _final_names(contestants, [met[index].info for index in range(len(contestants))])
    return [structs.replace(met[index], name=name) for index, name in enumerate(names)]


def _final_names(contestants: Sequence[Contestant], infos: Sequence[Info]) -> list[str]:
    """An unnamed URL goes by the first of these that is its alone: its own name, its host, its host and path."""
    options = [
        [
            _usable(info.name or ""),
            contestant.name,
            _usable(contestant.source.shown.partition("://")[2].rstrip("/")),
        ]
        if contestant.name_from_url
        else [contestant.name]
        for contestant, info in zip(contestants, infos)
    ]
    wanted = Counter(name for names in options for name in {name.casefold() for name in names})
    return [
        next((name for name in names if name and wanted[name.casefold()] == 1), contestant.name)
        for contestant, names in zip(contestants, options)
    ]


def _usable(name: str) -> str:
    try:
        return check_name(name)
    except BadInput:
        return ""
