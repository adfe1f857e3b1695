"""A league on this machine, kept in a folder, from where it can be resumed."""

from collections import Counter, defaultdict
from collections.abc import Callable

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
from referee.league.settings import MAX_SETS, Schedule, anchor_among, check_budget_links, check_entrants
from referee.local.bot_files import BotFiles
from referee.local.contestants import Contestant, greet_all
from referee.local.folder import LeagueFile, LeagueFolder, StoredBot, StoredGame
from referee.local.request import Request, as_stored, grown, new_file
from referee.ratings.tally import Tally

_KEY = "league"
_stored_game = msgspec.json.Decoder(StoredGame).decode


class LocalLeague:
    def __init__(
        self, folder: LeagueFolder, file: LeagueFile, planner: Planner, files: dict[str, BotFiles]
    ) -> None:
        self.folder, self.file, self.planner = folder, file, planner
        self.tally = Tally()
        self.faults: defaultdict[str, Counter[object]] = defaultdict(Counter)
        """For each bot, how many it made in each game."""
        self._files = files
        hashes = {hash_of(seed) for _, seed in file.seeds}
        for games in folder.stored_sets(file.rules.sides):
            origin = games[0].origin
            ours = origin.seed_hash in hashes and origin.set_number <= MAX_SETS
            if not ours or not planner.restore(origin.pairing, origin.set_number, origin.round, games):
                raise BadInput(
                    f"{folder.games} is damaged: set {games[0].set} is repeated, or not of this league."
                )
            self._count(games)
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
        self._count(games)

    def _count(self, games: list[StoredGame]) -> None:
        self.tally.add_set(games)
        for game in games:
            for fault in game.faults:
                self.faults[game.seats[fault.seat]][game.id] += 1

    def _save(self, bots: list[StoredBot]) -> None:
        file, numbers = self.file, {name: str(number) for number, name in enumerate(self.file.names)}
        finished = self.planner.complete and self.tally.games >= self.games_total
        sets = None
        if finished and file.schedule != Schedule():
            sets = {" ".join(map(numbers.__getitem__, p)): n for p, n in self.planner.sets_played().items()}
        games = self.tally.games if finished else None
        self.file = structs.replace(file, bots=bots, finished_games=games, finished_sets=sets)
        self.folder.save(self.file)

    def _is_known(self, entrant: Entrant) -> bool:
        return entrant.source.kind in ("sample", "docker") or bool(self._files[entrant.name].code)


def open_league(
    folder: LeagueFolder, request: Request, executor: LocalExecutor | None, format_: Format | None = None
) -> LocalLeague:
    """The stored games are counted. If any are missing and there is an executor, every bot has answered."""
    files = [BotFiles(contestant.source) for contestant in request.contestants]
    stored = folder.league_to_resume()
    contestants = as_stored(folder, stored, request, files) if stored else request.contestants
    entrants = [Entrant(contestant.name, contestant.source, Info(1)) for contestant in contestants]

    def greet() -> list[Entrant]:
        if not executor:
            return entrants
        executor.warm_up()
        return greet_all(contestants, _KEY, request.conditions, executor.machine)

    # New bots must answer first, because one at a URL may say its name. A finished league needs none of its bots.
    if greeted := len(contestants) > len(stored.bots if stored else ()):
        entrants = greet()
        contestants = [Contestant(entrant.name, entrant.source) for entrant in entrants]
    names, rules = [entrant.name for entrant in entrants], request.settings.rules
    check_entrants(names, rules)
    anchor_among(request.settings.anchor, names)
    file = grown(folder, stored, request, contestants) if stored else new_file(request, contestants)
    check_budget_links(file.schedule, len(names), rules.sides)

    def plan_for(entrants: list[Entrant]) -> Plan:
        """A duel is told from its first bot's side. A league keeps the order in which its bots joined."""
        order = entrants if format_ else sorted(entrants, key=lambda entrant: file.names.index(entrant.name))
        return Plan(_KEY, tuple(order), request.conditions, file.sets, file.seeds, schedule=file.schedule)

    league = LocalLeague(folder, file, Planner(plan_for(entrants), format_), dict(zip(names, files)))
    if not greeted and not league.planner.complete:
        league.planner.revise(plan_for(greet()))
    return league
