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
from referee.league.batch import Entrant, PlayedSet
from referee.league.plan import Format, Plan
from referee.league.planner import Planner
from referee.league.settings import check_entrants
from referee.local.bot_files import BotFiles
from referee.local.contestants import Contestant, greet_all
from referee.local.folder import LeagueFile, LeagueFolder, StoredBot, StoredGame
from referee.local.request import Request, as_stored
from referee.ratings.tally import Tally

_KEY = "league"
_stored_game = msgspec.json.Decoder(StoredGame).decode


class LocalLeague:
    def __init__(
        self, folder: LeagueFolder, file: LeagueFile, planner: Planner, files: dict[str, BotFiles]
    ) -> None:
        self.folder, self.file, self.planner = folder, file, planner
        self.tally = Tally()
        self._files = files
        for games in folder.stored_sets(file.rules.sides):
            origin = games[0].origin
            ours = origin.seed_hash == file.seed_hash and origin.set_number <= file.sets
            if not ours or not planner.restore(origin.pairing, origin.set_number, origin.round, games):
                raise BadInput(
                    f"{folder.games} is damaged: set {games[0].set} is repeated, or not of this league."
                )
            self.tally.add_set(games)
        self.games_before = self.tally.games

    @property
    def games_total(self) -> int:
        return self.planner.sets_total * self.file.rules.sides

    def stored_earlier(self) -> str | None:
        """A sentence for the reader of results that this run did not play."""
        if not self.games_before:
            return None
        sentence = f"{self.folder.path} already holds {self.games_before:,} games, which were stored earlier."
        unknown = [entrant.name for entrant in self.planner.plan.entrants if not self._is_known(entrant)]
        if unknown:
            sentence += (
                f" Pikk cannot tell whether {' or '.join(unknown)} has changed: if so, choose another --out."
            )
        return sentence

    def play(
        self,
        executor: LocalExecutor,
        on_progress: Callable[[], None],
        stopping: Callable[[], bool],
        store: Callable[[PlayedSet], None] | None = None,
    ) -> None:
        """Play what is missing, and close the executor."""
        planner = self.planner
        if planner.complete:
            return self._save(self.file.bots)
        self._save([structs.replace(bot, files=self._files[bot.name].code) for bot in self.file.bots])
        dispatcher = Dispatcher(executor)
        dispatcher.add(ActiveLeague(planner, store or self.store))
        try:
            while not planner.complete and not stopping():
                dispatcher.step()
                on_progress()
                if not dispatcher.busy and planner.paused:
                    raise RefereeFailure(f"{planner.paused} The same command resumes.")
        finally:
            executor.close()
            self.folder.sync()
            self._save(
                [structs.replace(b, files=self._files[b.name].code_and_inputs()) for b in self.file.bots]
            )

    def store(self, played: PlayedSet) -> None:
        games = [_stored_game(record) for record in played.records]
        for name in games[0].origin.pairing:
            if changed := self._files[name].changed_code():
                raise BadInput(
                    f"The file {changed} of the bot {name} was changed during play, and two versions must not play "
                    "under one name. Undo the change and repeat the command to resume, or choose another --out."
                )
        self.folder.append(played.records)
        self.tally.add_set(games)

    def _save(self, bots: list[StoredBot]) -> None:
        whole = self.planner.complete and self.tally.games >= self.games_total
        self.file = structs.replace(self.file, bots=bots, finished_games=self.tally.games if whole else None)
        self.folder.save(self.file)

    def _is_known(self, entrant: Entrant) -> bool:
        return entrant.source.kind in ("sample", "docker") or bool(self._files[entrant.name].code)


def open_league(
    folder: LeagueFolder, request: Request, format_: Format, executor: LocalExecutor
) -> LocalLeague:
    """The stored games are counted and, if any are missing, every bot has answered."""
    files = [BotFiles(contestant.source) for contestant in request.contestants]

    def greet(contestants: Sequence[Contestant]) -> tuple[Entrant, ...]:
        executor.warm_up()
        return tuple(greet_all(contestants, _KEY, request.conditions, executor.machine))

    if stored := folder.league_to_resume():
        contestants = as_stored(folder, stored, request, files)
        # The records are read first, so that a finished league needs none of its bots.
        entrants = tuple(Entrant(contestant.name, contestant.source, Info(1)) for contestant in contestants)
    else:
        entrants = greet(request.contestants)
        check_entrants([entrant.name for entrant in entrants], request.settings.rules)
    file = stored or _new_file(request, entrants)
    plan = Plan(_KEY, entrants, request.conditions, file.sets, ((1, file.seed),))
    league = LocalLeague(folder, file, Planner(plan, format_), dict(zip(plan.names, files)))
    if stored and not league.planner.complete:
        league.planner.revise(structs.replace(plan, entrants=greet(contestants)))
    return league


def _new_file(request: Request, entrants: Sequence[Entrant]) -> LeagueFile:
    bots = [StoredBot(e.name, e.source.shown, e.source.fingerprint(), e.source.hosted) for e in entrants]
    settings, seed = request.settings, request.seed or secrets.token_hex(32)
    return LeagueFile(
        1, bots, settings.rules, settings.sets, settings.deadline_ms, seed, hash_of(seed), bool(request.seed)
    )
