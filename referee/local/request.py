"""What a command asks for, and how that compares with the league that its folder already holds."""

import secrets
from collections.abc import Sequence

from msgspec import Struct, structs

from referee.errors import BadInput
from referee.game.deals import hash_of
from referee.hosting.conditions import Conditions
from referee.league.settings import Settings
from referee.local.bot_files import BotFiles
from referee.local.contestants import Contestant
from referee.local.folder import Extension, LeagueFile, LeagueFolder, StoredBot

_MAY_BECOME = {"round-robin": ("adaptive",), "gauntlet": ("adaptive", "round-robin")}


class Request(Struct, frozen=True):
    contestants: Sequence[Contestant]
    settings: Settings
    seed: str | None
    startup_seconds: float
    word: str = "league"

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.settings.rules, self.settings.deadline_ms, self.startup_seconds)


def new_file(request: Request, contestants: Sequence[Contestant]) -> LeagueFile:
    settings, seed = request.settings, request.seed or secrets.token_hex(32)
    fixed = settings.rules, settings.sets, settings.deadline_ms, seed, hash_of(seed), bool(request.seed)
    return LeagueFile(1, [*map(_stored_bot, contestants)], *fixed, schedule=settings.schedule)


def as_stored(
    folder: LeagueFolder, stored: LeagueFile, request: Request, files: Sequence[BotFiles]
) -> list[Contestant]:
    """The contestants under their stored names. What is neither that league nor more of it is refused."""

    def refusal(difference: str) -> BadInput:
        return BadInput(
            f"{folder.path} holds a {request.word} with other settings ({difference}): "
            "repeat its command to resume it, or choose another --out."
        )

    if difference := _difference(stored, request):
        raise refusal(difference)
    unclaimed = {bot.name: bot for bot in stored.bots}
    named = list(request.contestants)
    # A URL that was given no name is known by its fingerprint alone, so those with a name choose first.
    for index, contestant in sorted(enumerate(named), key=lambda pair: pair[1].name_from_url):
        fingerprint, name = contestant.source.fingerprint(), contestant.name
        if contestant.name_from_url:
            name = next((bot.name for bot in unclaimed.values() if bot.fingerprint == fingerprint), name)
        if bot := unclaimed.pop(name, None):
            if changed := files[index].differs_from(bot.files):
                raise refusal(f"the bot {name} has changed, in its file {changed}")
            if bot.fingerprint != fingerprint:
                raise refusal(f"the bot {name} has changed")
            named[index] = Contestant(name, contestant.source)
    if unclaimed:
        raise refusal(f"the bot {min(unclaimed)} was in it, and is not now")
    ordered = {"gauntlet": 1, "knockout": len(named)}.get(request.settings.schedule.format, 0)
    if [contestant.name for contestant in named[:ordered]] != stored.names[:ordered]:
        raise refusal(f"its order was {', '.join(stored.names[:ordered])}")
    return named


def grown(
    folder: LeagueFolder, stored: LeagueFile, request: Request, contestants: Sequence[Contestant]
) -> LeagueFile:
    """The stored league with the bots, sets and games that the request adds."""
    joining = [_stored_bot(contestant) for contestant in contestants if contestant.name not in stored.names]
    before, asked = stored.schedule, request.settings.schedule
    sizes = (*before.earlier_sizes, len(stored.bots)) if joining else before.earlier_sizes
    sets = stored.sets if asked.format == "adaptive" else request.settings.sets
    file = structs.replace(
        stored, bots=stored.bots + joining, sets=sets, schedule=structs.replace(asked, earlier_sizes=sizes)
    )
    if file == stored:
        return stored

    last_round = games = 0
    for played in folder.stored_sets(stored.rules.sides):
        last_round, games = max(last_round, played[0].origin.round), games + len(played)
    if asked.games and asked.games < games + stored.rules.sides and (joining or before.format != "adaptive"):
        raise BadInput(
            f"{folder.path} already holds {games:,} games, and they count toward --games: give a larger number."
        )
    # The end of a league publishes its seed, so more games need another. A typed seed was never a secret.
    published = not stored.seed_typed and folder.games_finished(stored)
    chooses_anew = asked.format == "adaptive" and (
        joining or (before.format, before.top) != (asked.format, asked.top)
    )
    if published or chooses_anew:
        seed = secrets.token_hex(32) if published else stored.seeds[-1][1]
        file = structs.replace(file, extensions=(*stored.extensions, Extension(last_round + 1, seed)))
    return structs.replace(file, finished_games=None, finished_sets=None)


def _difference(stored: LeagueFile, request: Request) -> str | None:
    settings, before, asked = request.settings, stored.schedule, request.settings.schedule
    fixed = structs.asdict(stored.rules) | {"deadline_ms": stored.deadline_ms}
    now = structs.asdict(settings.rules) | {"deadline_ms": settings.deadline_ms}
    for key, value in fixed.items():
        if now[key] != value:
            return f"{key} was {value}, not {now[key]}"
    if request.seed != stored.seed and (request.seed or stored.seed_typed):
        return "another seed"
    if asked.format not in (before.format, *_MAY_BECOME.get(before.format, ())):
        return f"format was {before.format}, not {asked.format}"

    may_grow = request.word == "league" and asked.format != "knockout"
    length = (
        ("games", before.games or 0, asked.games) if asked.games else ("sets", stored.sets, settings.sets)
    )
    for key, was, is_now in length, ("the number of bots", len(stored.bots), len(request.contestants)):
        if is_now < was or (is_now > was and not may_grow):
            return f"{key} was {was}, not {is_now}"
    return None


def _stored_bot(contestant: Contestant) -> StoredBot:
    source = contestant.source
    return StoredBot(contestant.name, source.shown, source.fingerprint(), source.hosted)
