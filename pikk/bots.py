"""Finds a bot by its name or its path."""

import os
from pathlib import Path

import sample_bots
from referee.errors import BadInput
from referee.validation import quoted
from sample_bots.bot import Bot
from sample_bots.loading import LoadError, load_bot


def bot(source: str | os.PathLike[str]) -> Bot:
    """A sample bot, or a new instance of a file that defines `bid` and `play`. A folder stands for its `bot.py`."""
    if isinstance(source, str) and source in sample_bots.NAMES:
        return sample_bots.load(source)
    if not isinstance(source, str | os.PathLike) or not os.path.exists(path := Path(source).expanduser()):  # noqa: PTH110 (raises for a name that is too long)
        raise BadInput(
            f"Unknown bot {quoted(source)}: name one of {', '.join(sample_bots.NAMES)}, or give the path of a "
            "Python file that defines bid and play."
        )
    try:
        return load_bot(path)
    except LoadError as error:
        raise BadInput(str(error)) from error.__cause__
