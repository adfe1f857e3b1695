"""A league on this machine, kept in a folder, from where it can be resumed."""

import secrets
from collections.abc import Callable, Sequence

import msgspec
from msgspec import structs

from protocol.messages import Info
from referee.errors import BadInput, RefereeFailure
from referee.execution.dispatcher import ActiveLeague, Dispatcher
from referee.execution.local_executor import LocalExecutor
from referee.game.deals import hash_of
from referee.hosting.conditions import Conditions
from referee.league.batch import Entrant, PlayedSet
from referee.league.planner import Plan, Planner
from referee.league.settings import Settings, check_entrants
from referee.local.contestants import Contestant, greet_all
from referee.local.folder import LeagueFile, LeagueFolder, StoredBot, StoredGame
from referee.ratings.tally import Tally

_KEY = "league"
_stored_game = msgspec.json.Decoder(StoredGame).decode


class LocalLeague:
    """Made before any game: the bots have answered, and the stored games have been counted."""

    word = "league"

    def __init__(
        self,
        folder: LeagueFolder,
        contestants: Sequence[Contestant],
        settings: Settings,
        seed: str | None,
        startup_seconds: float,
        workers: LocalExecutor,
    ) -> None:
        self.tally = Tally()
        self._folder = folder
        self._workers = workers
        conditions = Conditions(settings.rules, settings.deadline_ms, startup_seconds)

        if stored := folder.settings():
            contestants = _as_stored(contestants, stored, settings, seed, folder, self.word)
            self.file = stored
            # The records are read first, so that a finished league needs none of its bots.
            unmet = tuple(Entrant(contestant.name, contestant.source, Info(1)) for contestant in contestants)
            self.planner = Planner(Plan(_KEY, unmet, conditions, settings.sets, ((1, stored.seed),)))
            self._restore()
            if not self.finished:
                workers.warm_up()
                met = tuple(greet_all(contestants, _KEY, conditions, workers.machine))
                self.planner.revise(structs.replace(self.planner.plan, entrants=met))
            return

        workers.warm_up()
        entrants = greet_all(contestants, _KEY, conditions, workers.machine)
        check_entrants([entrant.name for entrant in entrants], settings.rules)
        bots = [StoredBot(e.name, e.source.shown, e.source.fingerprint(), e.source.hosted) for e in entrants]
        secret = seed or secrets.token_hex(32)
        self.file = LeagueFile(
            1, bots, settings.rules, settings.sets, settings.deadline_ms, secret, hash_of(secret), bool(seed)
        )
        folder.write("league.json", msgspec.json.format(msgspec.json.encode(self.file)) + b"\n")
        self.planner = Planner(Plan(_KEY, tuple(entrants), conditions, settings.sets, ((1, secret),)))

    @property
    def games_total(self) -> int:
        return self.planner.sets_total * self.file.rules.sides

    @property
    def finished(self) -> bool:
        return self.planner.finished

    def play(self, on_progress: Callable[[], None], stopping: Callable[[], bool]) -> None:
        dispatcher = Dispatcher(self._workers)
        dispatcher.add(ActiveLeague(self.planner, self._store))
        while not self.finished and not stopping():
            dispatcher.step()
            on_progress()
            if self.planner.paused and not dispatcher.busy and not self.finished:
                raise RefereeFailure(
                    f"{self.planner.paused} The {self.word} is paused after three such failures, "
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
            if not ours or not self.planner.restore(origin.pairing, origin.set_number):
                raise BadInput(
                    f"{self._folder.games} is damaged: set {games[0].set} is repeated, or not of this league."
                )
            self._count(games)


def _as_stored(
    contestants: Sequence[Contestant],
    stored: LeagueFile,
    settings: Settings,
    seed: str | None,
    folder: LeagueFolder,
    word: str,
) -> list[Contestant]:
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
    if len(contestants) != len(stored.bots):
        raise refusal(f"it has {len(stored.bots)} bots, not {len(contestants)}")

    unclaimed = list(stored.bots)
    named = []
    for contestant in sorted(contestants, key=lambda contestant: contestant.provisional):
        fingerprint = contestant.source.fingerprint()
        bot = next(
            (
                b
                for b in unclaimed
                if b.fingerprint == fingerprint and (contestant.provisional or b.name == contestant.name)
            ),
            None,
        )
        if not bot:
            changed = any(other.name == contestant.name for other in unclaimed)
            raise refusal(f"the bot {contestant.name} {'has changed' if changed else 'was not in it'}")
        unclaimed.remove(bot)
        named.append(Contestant(bot.name, contestant.source))
    return named
