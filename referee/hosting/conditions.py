"""The conditions under which a bot is started and plays."""

from msgspec import Struct, structs

from protocol.messages import Info
from protocol.rules import Rules
from referee.errors import BotDown
from referee.table.greeting import STARTUP_SECONDS
from referee.validation import whole_number


class Conditions(Struct, frozen=True):
    rules: Rules
    deadline_ms: int
    startup_seconds: float = STARTUP_SECONDS
    trial: bool = False
    """A qualifying game or a check. It needs one seat, and is at whatever table sizes the bot declares."""

    def rules_for(self, info: Info) -> Rules:
        if self.rules.players in info.players:
            return self.rules
        if self.trial:
            return structs.replace(self.rules, players=info.players[0])
        sizes = " or ".join(map(str, sorted({*info.players})))
        raise BotDown(
            f"cannot play with {self.rules.players} players: its GET / says that it plays with {sizes}"
        )


def check_startup(seconds: object) -> float:
    return STARTUP_SECONDS if seconds is None else whole_number("startup_seconds", seconds, 1, 3600)
