"""Checks a bot that comes as Python source, and lays it out under `bot/`. It is never imported or run here."""

import io
import re
import stat
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from msgspec import Struct

from referee.errors import BadInput
from referee.hosting.uploads import tars
from referee.hosting.uploads.kinds import format_of

MAX_BYTES = 200_000_000
MAX_FILES = 10_000
MAX_DEPTH = 32
MAX_PATH = 1024
_MAX_DIRECTORY = 8_000_000
_MAX_SCRIPT = 1_000_000
_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
_TOO_BIG = "The code is over 200 MB once unpacked: leave out what the bot does not read, or send an image."
_TOO_MANY = f"The zip has over {MAX_FILES:,} files: leave out folders such as .venv and .git."
_DAMAGED = "The zip is damaged: make it again."
_ZIP_ERRORS = (BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, NotImplementedError)
_ENCRYPTED, _UTF8_NAME = 0x41, 0x800

Parts = tuple[str, ...]


class _File(Struct):
    path: Parts
    size: int
    chunks: Iterator[bytes]


class _BoundedReader(io.BufferedReader):
    """`zipfile` reads a zip's whole directory at once, before its entries can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_DIRECTORY:
            raise BadInput(_TOO_MANY)
        return super().read(size)


def inspect_code(upload: Path) -> int:
    """The size once unpacked. Everything is read, so that damage shows now."""
    with _files(upload) as files:
        return sum(len(chunk) for file in files for chunk in file.chunks)


def write_source_tar(upload: Path, out: IO[bytes]) -> None:
    with _files(upload) as files:
        for folder in sorted(_folders(files)):
            tars.write_folder(out, "/".join(("bot", *folder)))
        for file in map(_runnable, files):
            # Every file may be run, because a zip from Windows does not say which ones are programs.
            tars.write_file(out, "/".join(("bot", *file.path)), file.size, file.chunks, mode=0o755)
        out.write(tars.END)


def _runnable(file: _File) -> _File:
    """Linux cannot start a script whose #! line ends as on Windows, so such a script gets Linux's line ends."""
    if file.size > _MAX_SCRIPT:
        return file
    content = b"".join(file.chunks)
    if re.match(rb"#! ?/.*\r\n", content) and b"\0" not in content:
        content = content.replace(b"\r\n", b"\n")
    return _File(file.path, len(content), iter([content]))


@contextmanager
def _files(upload: Path) -> Iterator[list[_File]]:
    form, size = format_of(upload), upload.stat().st_size
    if form == "tar":
        raise BadInput("The file is a tar or a gzip: send code as one Python file, or as a zip with bot.py.")
    if size > MAX_BYTES:
        raise BadInput(_TOO_BIG)
    with _BoundedReader(io.FileIO(upload)) as file:
        if form == "text":
            yield [_File(("bot.py",), size, tars.Span(file, 0, size).chunks())]
            return
        try:
            archive = ZipFile(file)
        except _ZIP_ERRORS as error:
            raise BadInput(_DAMAGED) from error
        with archive:
            yield _around_the_bot(_zipped(archive, size))


def _zipped(archive: ZipFile, size: int) -> list[_File]:
    members = archive.infolist()
    # Members that share their bytes would make a small zip slow to read.
    if sum(m.compress_size for m in members) > size or any(not 0 <= m.header_offset < size for m in members):
        raise BadInput(_DAMAGED)
    files = []
    for member in members:
        path = _path(member)
        is_folder = not path or member.filename.endswith(("/", "\\"))
        if is_folder or _CLUTTER.intersection(path) or path[-1].startswith("._"):
            continue
        # `zip -` marks what it read from a pipe as a FIFO.
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFIFO):
            if ".venv" in path:  # it links to a Python of the author's machine, and is not used here
                continue
            raise BadInput(f"{_shown(path)} in the zip is a link or a device: put the file itself there.")
        if member.flag_bits & _ENCRYPTED:
            raise BadInput("The zip is encrypted: make it again without a password.")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadInput("The zip uses an unusual compression: make it again with the usual one, Deflate.")
        files.append(_File(path, member.file_size, _contents(archive, member)))
    if len(files) > MAX_FILES:
        raise BadInput(_TOO_MANY)
    if sum(file.size for file in files) > MAX_BYTES:
        raise BadInput(_TOO_BIG)
    return files


def _path(member: ZipInfo) -> Parts:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    path = tuple(part for part in name.split("/") if part not in ("", "."))
    if ".." in path or (path and re.match("/|[A-Za-z]:/", name)):
        raise BadInput(f"{name[:80]!r} leads outside the zip: zip the bot's folder from inside it.")
    if len(path) > MAX_DEPTH or len(name.encode()) > MAX_PATH or any(len(p.encode()) > 255 for p in path):
        raise BadInput(f"The path {_shown(path)} in the zip is too long: shorten it.")
    return path


def _contents(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    """`zipfile` stops at the size that the member declares, so that size can be trusted as a limit."""
    left = member.file_size
    try:
        with archive.open(member) as file:
            while chunk := file.read(tars.CHUNK):
                left -= len(chunk)
                yield chunk
    except _ZIP_ERRORS as error:
        raise BadInput(_DAMAGED) from error
    if left:
        raise BadInput(_DAMAGED)


def _around_the_bot(files: list[_File]) -> list[_File]:
    """The same files, with their paths starting from the folder of the outermost bot.py."""
    bots = sorted((f for f in files if f.path[-1].lower() == "bot.py"), key=lambda f: len(f.path))
    if not bots:
        raise BadInput("The zip has no bot.py: give that name to the file that has the bot.")
    bot, home = bots[0], bots[0].path[:-1]
    if len(bots) > 1 and len(bots[1].path) == len(bot.path):
        raise BadInput(f"The zip has both {_shown(bot.path)} and {_shown(bots[1].path)}: keep only one.")
    if stray := next((f for f in files if f.path[:-1][: len(home)] != home), None):
        raise BadInput(
            f"{_shown(stray.path)} is outside the folder of {_shown(bot.path)}: "
            "zip only that folder, or move bot.py to the top."
        )
    files = [_File(("bot.py",) if f is bot else f.path[len(home) :], f.size, f.chunks) for f in files]
    taken = _folders(files)
    for file in files:
        if file.path in taken:
            raise BadInput(f"The zip has {_shown(file.path)} twice: keep only one.")
        taken.add(file.path)
    return files


def _folders(files: list[_File]) -> set[Parts]:
    folders: set[Parts] = set()
    for file in files:
        folders.update(file.path[:depth] for depth in range(len(file.path)))
        if len(folders) > MAX_FILES:
            raise BadInput(_TOO_MANY)
    return folders


def _shown(path: Parts) -> str:
    return repr("/".join(path)[:80])
