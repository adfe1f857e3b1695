"""Loads a bot from a Python file that defines `bid` and `play`, into a process that may hold other bots."""

from __future__ import annotations

import os
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from sample_bots import import_protocol
from sample_bots.bot import Bot
from sample_bots.bot_module import LoadError, functions_of, importable_names, new_module

__all__ = ["BotFunction", "LoadError", "StartsServer", "load_bot", "load_functions"]

_imports_lock = threading.RLock()


class StartsServer(LoadError):
    """The file listens on a port as it is imported, so it can only be run as a program."""


class _Listening(BaseException):
    """Not an Exception, so that the bot's own `except` clauses let it through."""


def load_bot(path: str | os.PathLike[str]) -> Bot:
    """A new instance of the bot, with the kit's defaults for the functions that it leaves out."""
    import_protocol()
    return Bot(**load_functions(path))


def load_functions(path: str | os.PathLike[str]) -> dict[str, BotFunction]:
    """Run a file, or a folder's `bot.py`, in its own folder. Gives the functions that it defines, by name."""
    file = Path(path).absolute()
    if file.is_dir():
        file /= "bot.py"
    imports = _run(file)
    return {name: BotFunction(imports, name) for name in functions_of(imports.module, file)}


class BotFunction:
    """One of a file's functions. While it runs, imports find the modules beside that file."""

    def __init__(self, imports: _OwnImports, name: str) -> None:
        self.file = imports.file
        self.name = name
        self.__wrapped__: Callable[..., Any] = getattr(imports.module, name)
        self._imports = imports

    def __call__(self, *arguments: Any) -> Any:
        with self._imports:
            return self.__wrapped__(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        # Functions that are pickled together share `_imports`, so the file runs once for them all.
        return BotFunction, (self._imports, self.name)


class _OwnImports:
    """The modules of a bot's folder, which are in `sys.modules` only while that bot's code runs.

    So two bots may each have a `strategy.py`, and a bot's `protocol.py` does not replace Pikk's package.
    """

    def __init__(self, file: Path, module: ModuleType) -> None:
        self.file = file
        self.module = module
        self.digests: dict[str, bytes | None] = {}
        """Of the bot's source files, as they were when it was loaded."""
        self._folders = [str(file.parent)]
        self._names = {*importable_names(file.parent), module.__name__}
        if module.__name__ != file.stem:
            self._names.discard(file.stem)
        self._modules = {module.__name__: module}
        self._outside: list[tuple[dict[str, ModuleType], list[str], int]] = []

    def __enter__(self) -> None:
        _imports_lock.acquire()
        modules = sys.modules
        hidden = {name: modules.pop(name) for name in modules.keys() & self._names}
        modules.update(self._modules)
        self._outside.append((hidden, sys.path, len(modules)))
        sys.path = self._folders + sys.path

    def __exit__(self, *error: object) -> None:
        modules = sys.modules
        hidden, path, count = self._outside.pop()
        if len(sys.path) != len(self._folders) + len(path):
            self._adopt([entry for entry in sys.path if entry not in path and entry not in self._folders])
        if len(modules) != count:
            self._modules = {
                name: module for name, module in modules.copy().items() if self._owns(name, module)
            }
        for name in self._modules:
            modules.pop(name, None)
        modules.update(hidden)
        sys.path = path
        _imports_lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_again, (self.file, self.digests)

    def note_digests(self) -> None:
        files = (getattr(module, "__file__", None) for module in self._modules.values())
        self.digests = {file: _digest(file) for file in files if file}

    def _owns(self, name: str, module: ModuleType) -> bool:
        if name.partition(".")[0] not in self._names:
            return False
        file = getattr(module, "__file__", None)
        return (
            not file or Path(file).resolve().is_relative_to(self.file.parent.resolve()) or name in self._names
        )

    def _adopt(self, entries: list[str]) -> None:
        """Keep what the bot added to `sys.path`. Modules in its own subfolders are its own too."""
        for entry in entries:
            folder = Path(entry).resolve()
            self._folders.append(str(folder))
            if folder.is_dir() and folder.is_relative_to(self.file.parent.resolve()):
                self._names.update(importable_names(folder))


def _run(file: Path) -> _OwnImports:
    try:
        source = file.read_bytes()
    except OSError as error:
        raise LoadError(f"Cannot read the bot {file}: {error.strerror}.") from None
    if b"\0" in source:
        raise LoadError(f"{file} is not Python source in UTF-8: save it again as UTF-8.")
    module = new_module(file)
    invalidate_caches()
    imports = _OwnImports(file, module)
    try:
        with _importing_in(file.parent), imports:
            exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
    except _Listening:
        raise StartsServer(
            f"{file} starts a server when it is imported. Remove that call, or put it under "
            '`if __name__ == "__main__":`.'
        ) from None
    except SyntaxError as error:
        where = f"{error.filename or file}, line {error.lineno}"
        raise LoadError(f"There is a syntax error in {where}: {error.msg}.") from error
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise LoadError(
            f"{file} failed{where} as it was imported: {type(error).__name__}: {error}"
        ) from error
    imports.note_digests()
    return imports


def _run_again(file: Path, digests: dict[str, bytes | None]) -> _OwnImports:
    """A copy of a bot must not turn out to be another version of it."""
    for source, digest in digests.items():
        if _digest(source) != digest:
            raise LoadError(
                f"{source} has changed since its bot was loaded. Load the bot again, and keep each version "
                "that you want to compare in a folder of its own."
            )
    return _run(file)


def _digest(file: str) -> bytes | None:
    return sha256(Path(file).read_bytes()).digest() if Path(file).is_file() else None


@contextmanager
def _importing_in(folder: Path) -> Iterator[None]:
    """Work in this folder, and stop the import if it opens a server, which would never return."""
    before, listen, importer = Path.cwd(), socket.socket.listen, threading.get_ident()

    def refuse(listener: socket.socket, *backlog: int) -> None:
        if threading.get_ident() != importer:
            return listen(listener, *backlog)
        listener.close()
        raise _Listening

    os.chdir(folder)
    socket.socket.listen = refuse  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        socket.socket.listen = listen  # type: ignore[method-assign]
        os.chdir(before)
