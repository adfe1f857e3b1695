"""The bot that fixes the scale. It lies apart because settings name it, and must load without NumPy."""

from msgspec import Struct


class Anchor(Struct, frozen=True):
    """This bot has this rating, and the intervals of its pool are for the gap to it."""

    name: str
    elo: float
