"""Progress on stderr, and a clean stop on Ctrl-C."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PLAIN_SECONDS = 5


@contextmanager
def progress(total: int, done: int = 0) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes the games done and a note. A terminal gets a bar, and a log gets lines."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        note_column = TextColumn("{task.description}", markup=False)
        columns = BarColumn(), MofNCompleteColumn(), "games", TimeRemainingColumn(), note_column
        with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda games, note: bar.update(task, completed=games, description=note)
        return

    shown = -_PLAIN_SECONDS * 1.0

    def show(games: int, note: str) -> None:
        nonlocal shown, done
        if time.monotonic() - shown >= _PLAIN_SECONDS or done < games == total:
            shown, done = time.monotonic(), games
            print(f"{games:,} of {total:,} games {note}".rstrip(), file=sys.stderr)

    yield show


@contextmanager
def sending(total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the bytes sent."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            DownloadColumn,
            Progress,
            TimeRemainingColumn,
            TransferSpeedColumn,
        )

        columns = "Uploading", BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
            task = bar.add_task("", total=total)
            yield lambda sent: bar.update(task, completed=sent)
        return

    shown, done = time.monotonic(), 0

    def show(sent: int) -> None:
        nonlocal shown, done
        if time.monotonic() - shown >= _PLAIN_SECONDS or done < sent == total:
            shown, done = time.monotonic(), sent
            print(f"Uploaded {sent / max(total, 1):.0%} of {total / 1e6:,.2f} MB.", file=sys.stderr)

    yield show


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Turn Ctrl-C and SIGTERM into a flag, so that they never land in the middle of storing a set."""
    received: list[int] = []
    signals = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda number, _: received.append(number)) for number in signals]
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in zip(signals, before):
            signal.signal(number, handler)
