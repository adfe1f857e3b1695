"""`python launch.py bot.py` runs a bot's file, on a Python that need not have Pikk or any other package.

Every version of Python 3 must be able to read this file, so it uses no recent syntax.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec

OLDEST_PYTHON = (3, 9)
_HERE = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120 (pathlib is slow to import)
_PIKK = [os.path.dirname(_HERE)]  # noqa: PTH120
"""Never put on `sys.path`: it is often a site-packages folder, with libraries for another Python."""


class _LibraryFinder:
    """Lets a bot `import pikk`, if its Python has the one package which that needs."""

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        wanted = name in ("pikk", "referee") and find_spec("msgspec")
        return PathFinder.find_spec(name, _PIKK) if wanted else None


def _import_ours(name: str) -> None:
    spec = PathFinder.find_spec(name, _PIKK)
    assert spec and spec.loader
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("Name the bot's Python file.")
    if sys.version_info < OLDEST_PYTHON:
        print("This Python is older than 3.9, so the bot must start its own server.", flush=True)
        os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
    del sys.argv[0]
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    imported_at_start = set(sys.modules)
    _import_ours("protocol")
    _import_ours("sample_bots")
    sys.meta_path.append(_LibraryFinder())

    from sample_bots.running import run

    run(sys.argv[0], imported_at_start)


if __name__ == "__main__":
    main()
