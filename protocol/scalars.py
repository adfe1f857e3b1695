"""A bot's move may be one of NumPy's values, such as the result of `argmax`."""


def plain(value: object) -> object:
    """The Python value that it holds."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"A move is a card, a number, True or False, but the bot returned {value!r}.")
