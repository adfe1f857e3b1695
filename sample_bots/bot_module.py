"""A bot's file as a module: its name, its functions, and the modules beside it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

REQUIRED = ("bid", "play")
PARAMETERS = {
    "bid": ["decision"],
    "play": ["decision"],
    "draw": ["decision"],
    "blind": ["decision"],
    "review": ["question", "request"],
}
"""The functions that a bot may define."""

_PIKK_PACKAGES = ("pikk", "protocol", "referee", "sample_bots")
"""A bot that lies beside the running Pikk shares it, and gets no second copy."""


class LoadError(Exception):
    """The file is not a bot. If its own code raised an exception, that is the `__cause__`."""


def new_module(file: Path) -> ModuleType:
    # A bot named random.py must still be able to `import random`. Python 3.9 does not list its modules.
    taken = {*getattr(sys, "stdlib_module_names", ["random"]), "__main__"}
    module = ModuleType(file.stem if file.stem.isidentifier() and file.stem not in taken else "_bot")
    module.__file__ = str(file)
    return module


def functions_of(module: ModuleType, file: Path) -> dict[str, Any]:
    functions = {}
    for name in PARAMETERS:
        function = getattr(module, name, None)
        if function is not None:
            _check_function(file, name, function)
            functions[name] = function
        elif name in REQUIRED:
            raise LoadError(f"{file} has no function `{name}`: add `def {name}(decision):` at its top level.")
    return functions


def _check_function(file: Path, name: str, function: Any) -> None:
    parameters = PARAMETERS[name]
    wanted = (
        f"In {file}, `{name}` must be a plain function that begins `def {name}({', '.join(parameters)}):`."
    )
    if not callable(function) or inspect.iscoroutinefunction(function):
        raise LoadError(wanted)
    if inspect.isfunction(function):
        try:
            inspect.signature(function, follow_wrapped=False).bind(*parameters)
        except TypeError:
            raise LoadError(wanted) from None


def importable_names(folder: Path) -> Iterator[str]:
    """The names that `import` would find in this folder, if a program there were run."""
    for name in {entry.name.partition(".")[0] for entry in folder.iterdir()}:
        if not name.isidentifier() or name.startswith("__") or name in sys.builtin_module_names:
            continue
        if not (spec := PathFinder.find_spec(name, [str(folder)])):
            continue
        loaded = getattr(sys.modules.get(name), "__file__", None)
        if spec.origin is None:
            # A folder with no __init__.py, such as one of data, gives way to any real module of that name.
            other = None if name in sys.modules else find_spec(name)
            if loaded or (other and other.origin):
                continue
        elif name in _PIKK_PACKAGES and loaded == spec.origin:
            continue
        yield name
        if spec.submodule_search_locations is not None:
            import pkgutil  # slow to import, and few bots have a package

            yield from (inner.name for inner in pkgutil.iter_modules([str(folder / name)], f"{name}."))
