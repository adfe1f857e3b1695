"""A league on this machine, kept in a folder, from where it can be resumed."""

import secrets
from collections.abc import Callable, Sequence

import msgspec
from msgspec import structs

from protocol.messages import Info
from referee.errors import BadInput, RefereeFailure
from referee.game.deals import hash_of
from referee.hosting.crew import Terms
from referee.league.batch import Entrant, PlayedSet
from referee.league.entrants import Entry, greet_all
from referee.league.folder import LeagueFile, LeagueFolder, StoredBot, StoredGame
from referee.league.schedule import Plan, Schedule
from referee.league.scheduler import Running, Scheduler
from referee.league.settings import Settings, check_entrants
from referee.league.workers import Workers
from referee.ratings.tally import Tally

_KEY = "league"
_stored_game = msgspec.json.Decoder(StoredGame).decode


class LocalLeague:
    """Made before any game: the bots have answered, and the stored games have been counted."""

    word = "league"

    def __init__(
        self,
        folder: LeagueFolder,
        entries: Sequence[Entry],
        settings: Settings,
        seed: str | None,
        startup_seconds: float,
        workers: Workers,
    ) -> None:
        self.tally = Tally()
        self._folder = folder
        self._workers = workers
        terms = Terms(settings.rules, settings.deadline_ms, startup_seconds)

        if stored := folder.settings():
            entries = _as_stored(entries, stored, settings, seed, folder, self.word)
            self.file = stored
            # The records are read first, so that a finished league needs none of its bots.
            unmet = tuple(Entrant(entry.name, entry.source, Info(1)) for entry in entries)
            self.schedule = Schedule(Plan(_KEY, unmet, terms, settings.sets, ((1, stored.seed),)))
            self._restore()
            if not self.finished:
                workers.warm_up()
                met = tuple(greet_all(entries, _KEY, terms, workers.pool))
                self.schedule.revise(structs.replace(self.schedule.plan, entrants=met))
            return

        workers.warm_up()
        entrants = greet_all(entries, _KEY, terms, workers.pool)
        check_entrants([entrant.name for entrant in entrants], settings.rules)
        bots = [StoredBot(e.name, e.source.shown, e.source.fingerprint(), e.source.hosted) for e in entrants]
        secret = seed or secrets.token_hex(32)
        self.file = LeagueFile(
            1, bots, settings.rules, settings.sets, settings.deadline_ms, secret, hash_of(secret), bool(seed)
        )
        folder.write("league.json", msgspec.json.format(msgspec.json.encode(self.file)) + b"\n")
        self.schedule = Schedule(Plan(_KEY, tuple(entrants), terms, settings.sets, ((1, secret),)))

    @property
    def games_total(self) -> int:
        return self.schedule.sets_total * self.file.rules.sides

    @property
    def finished(self) -> bool:
        return self.schedule.finished

    def play(self, on_progress: Callable[[], None], stopping: Callable[[], bool]) -> None:
        scheduler = Scheduler(self._workers)
        scheduler.add(Running(self.schedule, self._store))
        while not self.finished and not stopping():
            scheduler.step()
            on_progress()
            if self.schedule.paused and not scheduler.busy and not self.finished:
                raise RefereeFailure(
                    f"{self.schedule.paused} The {self.word} is paused after three such failures, "
                    "and the same command resumes it."
                )
        self._folder.sync()

    def _store(self, played: PlayedSet) -> None:
        self._folder.append(played.records)
        self._count([_stored_game(record) for record in played.records])

    def _count(self, games: Sequence[StoredGame]) -> None:
        self.tally.add_set(games)

    def _restore(self) -> None:
        for games in self._folder.stored_sets(self.file.rules.sides):
            origin = games[0].origin
            ours = origin.seed_hash == self.file.seed_hash
            if not ours or not self.schedule.restore(origin.pairing, origin.set_number):
                raise BadInput(
                    f"{self._folder.games} is damaged: set {games[0].set} is repeated, or not of this league."
                )
            self._count(games)


def _as_stored(
    entries: Sequence[Entry],
    stored: LeagueFile,
    settings: Settings,
    seed: str | None,
    folder: LeagueFolder,
    word: str,
) -> list[Entry]:
    """The entries under their stored names, if this is the same league."""

    def refusal(difference: str) -> BadInput:
        return BadInput(
            f"{folder.path} holds a {word} with other settings ({difference}): "
            "repeat its command to resume it, or choose another --out."
        )

    before = structs.asdict(stored.rules) | {"sets": stored.sets, "deadline_ms": stored.deadline_ms}
    now = structs.asdict(settings.rules) | {"sets": settings.sets, "deadline_ms": settings.deadline_ms}
    for key, value in before.items():
        if now[key] != value:
            raise refusal(f"{key} was {value}, not {now[key]}")
    if seed != stored.seed and (seed or stored.seed_typed):
        raise refusal("another seed")
    if len(entries) != len(stored.bots):
        raise refusal(f"it has {len(stored.bots)} bots, not {len(entries)}")

    unclaimed = list(stored.bots)
    named = []
    for entry in sorted(entries, key=lambda entry: entry.provisional):
        fingerprint = entry.source.fingerprint()
        bot = next(
            (
                b
                for b in unclaimed
                if b.fingerprint == fingerprint and (entry.provisional or b.name == entry.name)
            ),
            None,
        )
        if not bot:
            changed = any(other.name == entry.name for other in unclaimed)
            raise refusal(f"the bot {entry.name} {'has changed' if changed else 'was not in it'}")
        unclaimed.remove(bot)
        named.append(Entry(bot.name, entry.source))
    return named
