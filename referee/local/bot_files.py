"""The files that a bot on this machine is made of, so that a league can tell when the bot has changed.

They are found by reading, not by running: first the Python file or the files that the command names, then the
modules that those import, and the files that they name.
"""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from referee.hosting.sources import Source

_SCRIPTS = {
    ".py",
    ".sh",
    ".bash",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".php",
    ".lua",
    ".r",
    ".jl",
    ".bat",
}
_PROGRAMS = _SCRIPTS | {".jar", ".class", ".java", ".so", ".dll", ".pyd", ".exe", ".wasm"}
_KIT = {"pikk", "protocol", "sample_bots"}
_LONGEST_SCRIPT = 1_000_000
_WORD = re.compile(r"""[^\s"'`;&|()<>,]+""")
_QUOTED = re.compile(r"""["'`]([^"'`\n]{1,255})["'`]""")
_READS = re.compile(r"\b(?:read|load)\w*\s*\(")
_WRITES = re.compile(r"""write|dump|save|append|["'][wax]b?\+?["']|["']r\+""")


class BotFiles:
    """A bot's `code` may never change. Its `data` may, if the bot itself writes it: then those are its notes."""

    def __init__(self, source: Source) -> None:
        self.folder = source.working_folder
        self._code: set[Path] = set()
        self._data: dict[Path, bool] = {}
        """Each other file that the code names, and whether it is only ever seen to be read."""
        self._folders = {self.folder: None}
        self._wishes: list[tuple[Path, str, bool | None]] = []
        self._imported: set[str] = set()
        self.main = Path(source.value) if source.is_file else None
        if self.main:
            self._add_code(self.main)
            if source.environment and (listed := self.folder / "requirements.txt").is_file():
                self._code.add(listed)
        elif source.kind == "cmd":
            self._read_command(source.value)
        self._follow()
        self._code |= {path for path, only_read in self._data.items() if only_read}
        self._stamps = {path: _stamp(path) for path in (*self._code, *self._data)}
        self._hashes = {path: _hash(path) for path in self._stamps}

    @property
    def code(self) -> dict[str, str]:
        """The hash of each file, by its path from the bot's folder."""
        return {self._key(path): self._hashes[path] for path in sorted(self._code)}

    @property
    def imported_packages(self) -> set[str]:
        """What its code imports that is not its own, Python's or the kit's."""
        own = {part for path in self._code for part in (*Path(self._key(path)).parent.parts, path.stem)}
        names = self._imported | ({"msgspec"} if "pikk" in self._imported else set())
        return {name for name in names if name.isidentifier()} - own - _KIT - sys.stdlib_module_names

    def code_and_inputs(self) -> dict[str, str]:
        """Once the bot has played: its code, and the data that it left as it was."""
        inputs = [path for path in self._data if _stamp(path) == self._stamps[path]]
        return self.code | {self._key(path): self._hashes[path] for path in sorted(inputs)}

    def differs_from(self, stored: Mapping[str, str]) -> str | None:
        """The first file that is not as it was in an earlier run."""
        now = {self._key(path): digest for path, digest in self._hashes.items()}
        return next((key for key, digest in stored.items() if now.get(key) != digest), None)

    def changed_code(self) -> str | None:
        """The first file of code that has changed since it was read. This is cheap enough to ask for every set."""
        for path in self._code:
            if (stamp := _stamp(path)) != self._stamps[path]:
                if _hash(path) != self._hashes[path]:
                    return self._key(path)
                self._stamps[path] = stamp
        return None

    def _key(self, path: Path) -> str:
        return Path(
            os.path.relpath(path, self.folder) if path.drive == self.folder.drive else path
        ).as_posix()

    def _read_command(self, command: str) -> None:
        here = self.folder
        for word in _words(command):
            self._wishes.append((here, word, False))
        for module in re.findall(r"\s-m\s*([\w.]+)", command):
            self._wishes += [(here, name, None) for name in _module_files(f"{module}.__main__")]

    def _add_code(self, path: Path) -> None:
        if path in self._code:
            return
        self._code.add(path)
        if path.stat().st_size > _LONGEST_SCRIPT or b"\0" in (content := path.read_bytes()):
            return
        here, text = path.parent, content.decode(errors="replace")
        if path.suffix == ".py":
            modules = [*_imports(content)]
            self._imported.update(module.partition(".")[0] for module in modules)
            self._wishes += [(here, name, None) for module in modules for name in _module_files(module)]
            for line in text.splitlines():
                self._wishes += [(here, name, _only_reads(line, name)) for name in _QUOTED.findall(line)]
        else:
            for line in text.splitlines():
                for word in _words(line):
                    self._wishes.append((here, word, _only_reads(line, word)))
                    if word.startswith("."):  # as in require("./strategy")
                        self._wishes.append((here, word + path.suffix, None))

    def _follow(self) -> None:
        """Look for each name beside the file that has it, and in every folder that the bot names."""
        tried: set[tuple[str, str, bool | None]] = set()
        while True:
            before = len(self._code), len(self._folders)
            for here, name, only_read in list(self._wishes):
                for folder in (here, *self._folders):
                    if (wish := (str(folder), name, only_read)) not in tried:
                        tried.add(wish)
                        with suppress(OSError, ValueError):
                            self._try(folder, name, only_read)
            if before == (len(self._code), len(self._folders)):
                return

    def _try(self, folder: Path, name: str, only_read: bool | None) -> None:
        """`only_read` is None for the name of a module."""
        if not os.path.exists(found := os.path.join(folder, name)):  # noqa: PTH110, PTH118 (far quicker)
            return
        path = Path(os.path.normpath(found))
        if path.is_dir():
            if len(self._folders) < 16 and name.strip("./\\") and not path.is_relative_to("/proc"):
                self._folders[path] = None
        elif path.is_file() and path.parts[1] not in ("proc", "sys", "dev"):
            executable = os.name == "posix" and not path.suffix and os.access(path, os.X_OK)
            if only_read is None or executable or path.suffix.lower() in _PROGRAMS:
                self._add_code(path)
            else:
                self._data[path] = self._data.get(path, True) and only_read


def _words(line: str) -> set[str]:
    words = {*_WORD.findall(line), *_QUOTED.findall(line)}
    return words | {word.partition("=")[2] for word in words if "=" in word}


def _only_reads(line: str, name: str) -> bool:
    call = _READS.search(_QUOTED.sub("", line).partition("#")[0])
    return bool(call) and not _WRITES.search(line) and not Path(name).is_absolute()


def _imports(content: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = "." * max(0, node.level - 1) + (f"{node.module}." if node.module else "")
                yield from (package + alias.name for alias in node.names)
            elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
                yield from (str(name.value) for name in node.args[:1] if isinstance(name, ast.Constant))


def _module_files(module: str) -> Iterator[str]:
    """The files that importing it may run. Each leading dot goes up one folder."""
    parts = module.lstrip(".").split(".")
    up = "../" * (len(module) - len(module.lstrip(".")))
    for depth in range(1, len(parts) + 1):
        stem = up + "/".join(parts[:depth])
        yield from (f"{stem}.py", f"{stem}/__init__.py")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ""
