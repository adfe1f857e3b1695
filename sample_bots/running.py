"""Runs a bot's file in this process. If the file starts no server, the kit serves its functions."""

from __future__ import annotations

import ast
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from sample_bots import import_protocol
from sample_bots.bot_module import REQUIRED, LoadError, functions_of, importable_names, new_module
from sample_bots.kit import serve

_SIGNS_OF_A_SERVER = {
    *(
        "PORT",
        "8080",
        8080,
        "serve",
        "serve_forever",
        "create_app",
        "create_server",
        "start_server",
        "listen",
    ),
    *("http.server", "socketserver", "wsgiref.simple_server", "flask", "fastapi", "aiohttp", "bottle"),
    *("uvicorn", "waitress", "gunicorn"),
}


def run(path: str, imported_at_start: set[str]) -> None:
    file = Path(path).absolute()
    try:
        code = compile(file.read_bytes(), file, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        _fail(error)
    own_words = set(_words(code))
    may_serve = not _SIGNS_OF_A_SERVER.isdisjoint(own_words | _imported_words(own_words, file.parent, {file}))
    if not may_serve and "__main__" in own_words and "pikk" not in own_words:
        may_serve = _hands_functions_on(file)
    # What two functions have under `if __name__ == "__main__"` is a test or a training run, and is left out.
    module = new_module(file) if own_words >= {*REQUIRED} and not may_serve else ModuleType("__main__")
    module.__file__ = str(file)
    _enter_folder(file, imported_at_start)
    sys.modules["__main__"] = sys.modules[module.__name__] = module  # a pickle may name it either way

    ports = _watch_ports() if may_serve else []
    try:
        exec(code, module.__dict__)
    except SystemExit as ending:
        if ending.code or not all(hasattr(module, name) for name in REQUIRED):
            raise
    except Exception as error:
        _fail(error)
    if ports or (may_serve and _has_threads()):
        return
    try:
        functions = functions_of(module, file)
    except LoadError as error:
        sys.exit(f"No server was started. {error}")
    serve(**functions, players=getattr(module, "TABLE_SIZES", (2, 3, 4)))


def _words(code: CodeType) -> Iterator[object]:
    """The names and the constants that the code uses."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _words(constant)
        else:
            yield from constant if isinstance(constant, tuple) else [constant]


def _imported_words(words: set[object], folder: Path, seen: set[Path]) -> set[object]:
    """The words of the modules in this folder that these words name, and of those that they name in turn."""
    found: set[object] = set()
    names = {word for word in words if isinstance(word, str) and re.fullmatch(r"\w[\w./]{0,99}", word)}
    for name in names:
        path = folder / name.replace(".", "/")
        for file in {path.with_suffix(".py"), *path.glob("*.py")} - seen:
            seen.add(file)
            with suppress(OSError, SyntaxError, ValueError):
                found.update(_words(compile(file.read_bytes(), file, "exec", dont_inherit=True)))
    return found and found | _imported_words(found, folder, seen)


def _hands_functions_on(file: Path) -> bool:
    """As in `run(bid, play)`, where `run` may be a server from outside the folder."""
    nodes = [*ast.walk(ast.parse(file.read_bytes()))]
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = (node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    return {name.id for name in names if name not in called} >= {*REQUIRED}


def _enter_folder(file: Path, imported_at_start: set[str]) -> None:
    """From now on `import` finds the bot's own modules, even those with a name that the kit has used."""
    import_protocol()
    own = set(importable_names(file.parent)) - imported_at_start
    if new_module(file).__name__ != file.stem and file.stem in own:
        own.remove(file.stem)
        with suppress(ImportError):
            import_module(file.stem)
    for name in own:
        sys.modules.pop(name, None)
    sys.path.insert(0, str(file.parent))


def _watch_ports() -> list[int]:
    """Gives a list, which grows with each port that this process opens."""
    ports: list[int] = []

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.bind" and isinstance(address := arguments[1], tuple) and address[1]:
            ports.append(address[1])

    sys.addaudithook(note)
    return ports


def _has_threads() -> bool:
    """Whether Python would wait for another thread, which may be about to serve."""
    return any(
        not thread.daemon and thread is not threading.main_thread() for thread in threading.enumerate()
    )


def _fail(error: Exception) -> NoReturn:
    """Print the traceback as Python would have, without the frames of this file."""
    traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
    sys.exit(1)
