"""From what a person typed to bots that are up and can play, before any game."""

import queue
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct, structs

from protocol.messages import Info
from protocol.rules import Rules
from referee.errors import BadInput, BotDown
from referee.hosting.crew import Terms
from referee.hosting.pool import Booking, Pool
from referee.hosting.remote import greet_url
from referee.hosting.sources import SAMPLES, Source, parse_source, split_name
from referee.league.batch import Entrant
from referee.league.settings import MAX_NAME, check_entrants, check_name, usable_cores


class Entry(Struct, frozen=True):
    name: str
    source: Source
    provisional: bool = False
    """The name is made from a URL, and gives way to the one that the bot reports."""


def parse_entries(bots: Sequence[str], rules: Rules) -> list[Entry]:
    """With no bot named, the sample bots play."""
    entries = [parse_entry(bot) for bot in bots or SAMPLES]
    check_entrants([entry.source.shown if entry.provisional else entry.name for entry in entries], rules)
    return entries


def parse_rivals(first: str, second: str) -> list[Entry]:
    """The two bots of a duel. Namesakes are numbered, unless they are URLs that their paths tell apart."""
    one, other = entries = [parse_entry(first), parse_entry(second)]
    paths_differ = one.provisional and other.provisional and one.source.shown != other.source.shown
    if one.name.casefold() != other.name.casefold() or paths_differ:
        return entries
    return [Entry(f"{e.name[: MAX_NAME - 2]}-{number}", e.source) for number, e in enumerate(entries, 1)]


def parse_entry(bot: str) -> Entry:
    name, text = split_name(bot)
    source = parse_source(text)
    if name is not None:
        return Entry(check_name(name), source)
    if source.kind == "url":
        # The path is left out unless it is needed, for it may be what keeps the bot private.
        return Entry(check_name(urlsplit(source.shown).netloc[:MAX_NAME]), source, provisional=True)
    return Entry(check_name(_own_name(source)[:MAX_NAME]), source)


def _own_name(source: Source) -> str:
    if source.kind == "python":
        path = Path(source.value)
        return path.parent.name if path.stem == "bot" and path.parent.name else path.stem
    if source.kind == "cmd":
        words = [
            Path(word.strip("\"'")) for word in source.value.split() if "=" not in word and word[0] != "-"
        ]
        files = [word for word in words[1:] if word.suffix]
        return (files or words or [Path("bot")])[0].stem or "bot"
    if source.kind == "docker":
        return source.value.removeprefix("sha256:").rpartition("/")[2].removesuffix(":latest")
    return source.value


def greet_all(entries: Sequence[Entry], league: str, terms: Terms, pool: Pool) -> list[Entrant]:
    """Start or reach every bot. The first that fails ends the wait."""
    results: queue.SimpleQueue[tuple[int, Entrant | Exception]] = queue.SimpleQueue()
    cores = threading.Semaphore(usable_cores())

    def meet(index: int, entry: Entry) -> None:
        try:
            if entry.source.hosted:
                with cores, pool.table([Booking(league, entry.name, entry.source, terms)]) as [crew]:
                    crew.fill(1, None)
                    met = Entrant(entry.name, entry.source, crew.info, seat_bytes=crew.rest() or 0)
            else:
                met = Entrant(entry.name, entry.source, greet_url(entry.source, terms))
            results.put((index, met))
        except BotDown as down:
            where = "" if entry.source.hosted else f" at {entry.source.shown}"
            name = "" if entry.provisional else f" {entry.name}"
            results.put((index, BotDown(f"The bot{name}{where} {str(down).rstrip('.')}.")))
        except Exception as error:
            results.put((index, error))

    for index, entry in enumerate(entries):
        threading.Thread(target=meet, args=[index, entry], daemon=True).start()
    met: dict[int, Entrant] = {}
    while len(met) < len(entries):
        index, result = results.get()
        if isinstance(result, Exception):
            raise result
        met[index] = result
    names = _final_names(entries, [met[index].info for index in range(len(entries))])
    return [structs.replace(met[index], name=name) for index, name in enumerate(names)]


def _final_names(entries: Sequence[Entry], infos: Sequence[Info]) -> list[str]:
    """An unnamed URL goes by the first of these that is its alone: its own name, its host, its host and path."""
    options = [
        [_usable(info.name or ""), entry.name, _usable(entry.source.shown.partition("://")[2].rstrip("/"))]
        if entry.provisional
        else [entry.name]
        for entry, info in zip(entries, infos)
    ]
    wanted = Counter(name for names in options for name in {name.casefold() for name in names})
    return [
        next((name for name in names if name and wanted[name.casefold()] == 1), entry.name)
        for entry, names in zip(entries, options)
    ]


def _usable(name: str) -> str:
    try:
        return check_name(name)
    except BadInput:
        return ""
