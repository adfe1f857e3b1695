"""The terminal, while a bot that is being debugged has it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lent_terminal() -> Iterator[None]:
    """A debugger that is ended at its prompt would leave the terminal with no echo."""
    if sys.platform == "win32" or not os.isatty(0):
        yield
        return
    import termios

    settings = termios.tcgetattr(0)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, settings)
