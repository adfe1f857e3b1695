"""What a command asks for, and whether that is the league which its folder already holds."""

from collections.abc import Sequence

from msgspec import Struct, structs

from referee.errors import BadInput
from referee.hosting.conditions import Conditions
from referee.league.settings import Settings
from referee.local.bot_files import BotFiles
from referee.local.contestants import Contestant
from referee.local.folder import LeagueFile, LeagueFolder


class Request(Struct, frozen=True):
    contestants: Sequence[Contestant]
    settings: Settings
    seed: str | None
    startup_seconds: float
    word: str = "league"

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.settings.rules, self.settings.deadline_ms, self.startup_seconds)


def as_stored(
    folder: LeagueFolder, stored: LeagueFile, request: Request, files: Sequence[BotFiles]
) -> list[Contestant]:
    """The contestants under their stored names. Another league's settings or bots are refused."""

    def refusal(difference: str) -> BadInput:
        return BadInput(
            f"{folder.path} holds a {request.word} with other settings ({difference}): "
            "repeat its command to resume it, or choose another --out."
        )

    settings = request.settings
    before = structs.asdict(stored.rules) | {"sets": stored.sets, "deadline_ms": stored.deadline_ms}
    now = structs.asdict(settings.rules) | {"sets": settings.sets, "deadline_ms": settings.deadline_ms}
    for key, value in before.items():
        if now[key] != value:
            raise refusal(f"{key} was {value}, not {now[key]}")
    if request.seed != stored.seed and (request.seed or stored.seed_typed):
        raise refusal("another seed")
    if len(request.contestants) != len(stored.bots):
        raise refusal(f"it has {len(stored.bots)} bots, not {len(request.contestants)}")

    unclaimed = {bot.name: bot for bot in stored.bots}
    named = list(request.contestants)
    # A URL that was given no name is known by its fingerprint alone, so those with a name choose first.
    for index, contestant in sorted(enumerate(named), key=lambda pair: pair[1].name_from_url):
        fingerprint, name = contestant.source.fingerprint(), contestant.name
        if contestant.name_from_url:
            name = next((bot.name for bot in unclaimed.values() if bot.fingerprint == fingerprint), name)
        if not (bot := unclaimed.pop(name, None)):
            raise refusal(f"the bot {name} was not in it")
        if changed := files[index].differs_from(bot.files):
            raise refusal(f"the bot {name} has changed, in its file {changed}")
        if bot.fingerprint != fingerprint:
            raise refusal(f"the bot {name} has changed")
        named[index] = Contestant(name, contestant.source)
    return named
