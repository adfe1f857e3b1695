"""A league's options, from a TOML file and from the command line, which wins."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from referee.cli.files import read_toml
from referee.errors import BadInput
from referee.validation import check_known, typed_value


class Config(Struct):
    bots: list[str] = []
    players: object = None
    sets: object = None
    seed: str | int | None = None
    deadline_ms: object = None
    rules: dict[str, object] = {}
    workers: object = None
    out: str | None = None
    startup_seconds: object = None
    format: object = None
    games: object = None
    top: object = None
    anchor: object = None
    seeding: str | None = None


def read_config(path: Path) -> Config:
    """`out` and `seeding` are made relative to the file. The caller does the same for the bots."""
    table = {_key(key): value for key, value in read_toml(path).items()}
    check_known(f"setting in {path}:", table, Config.__struct_fields__)
    if isinstance(bots := table.get("bots"), dict):
        table["bots"] = [f"{name}={source}" for name, source in bots.items()]
    try:
        config = msgspec.convert(table, Config)
    except msgspec.ValidationError as error:
        raise BadInput(f"{path} has a setting of the wrong type: {error}.") from None
    config.rules = {_key(key): value for key, value in config.rules.items()}
    if config.players is not None and config.rules.setdefault("players", config.players) != config.players:
        raise BadInput(f"{path} gives two different numbers of players.")
    config.out = config.out and str(path.parent / Path(config.out).expanduser())
    config.seeding = config.seeding and str(path.parent / Path(config.seeding).expanduser())
    return config


def parse_rules(pairs: Sequence[str], players: int | None) -> dict[str, object]:
    rules: dict[str, object] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise BadInput(f"A rule is written KEY=VALUE, as in target=300, not {pair!r}.")
        rules[_key(key)] = typed_value(value)
    if players is not None and rules.setdefault("players", players) != players:
        raise BadInput("--players and --rule players= give two different numbers.")
    return rules


def _key(text: str) -> str:
    return text.strip().lower().replace("-", "_")
