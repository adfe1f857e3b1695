"""Reads untrusted tars and gzips within limits, and writes plain tars.

`tarfile` cannot do the reading: it takes extended headers of any size into memory, and it disagrees with
Go's reader, which Docker uses, about where an odd entry ends. A file could hide in that disagreement.
"""

import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from msgspec import Struct

from referee.errors import BadInput

BLOCK = 512
END = bytes(2 * BLOCK)
CHUNK = 1 << 20
GZIP = b"\x1f\x8b\x08"
MAX_HEADER = 64 * 1024
_WITHOUT_DATA = b"123456"  # Links, devices, folders and pipes: Go ignores their size.
_OTHER_COMPRESSION = {
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bzip2": b"BZh",
    "xz": b"\xfd7zXZ",
}


def damaged(why: str) -> BadInput:
    return BadInput(f"The image archive is damaged ({why}): make it again with `docker save`.")


class Allowance:
    """How much more of something may be used, and what to say when it runs out."""

    def __init__(self, limit: int, refusal: str) -> None:
        self._left = limit
        self._refusal = refusal

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise BadInput(self._refusal)


class Span(Struct, frozen=True):
    """A run of bytes in an open file."""

    file: IO[bytes]
    start: int
    size: int

    def read(self, offset: int, count: int) -> bytes:
        self.file.seek(self.start + offset)
        return self.file.read(max(0, min(count, self.size - offset)))

    def chunks(self) -> Iterator[bytes]:
        return (self.read(offset, CHUNK) for offset in range(0, self.size, CHUNK))


class TarEntry(Struct, frozen=True):
    name: bytes
    type: bytes
    link: bytes
    data: Span


def refuse_other_compression(head: bytes, what: str) -> None:
    for name, magic in _OTHER_COMPRESSION.items():
        if re.match(magic, head):
            raise BadInput(
                f"{what} is compressed with {name}, which is not taken: use gzip or no compression."
            )


def gunzip(packed: Span, scratch: IO[bytes], room: Allowance, streams: Allowance) -> Span:
    """Unpack onto the end of `scratch`. A gzip may be many streams in a row, and padding may follow them."""
    start, offset, size = scratch.seek(0, 2), 0, 0
    while packed.read(offset, len(GZIP)) == GZIP:
        streams.spend(1)
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
        while not inflater.eof:
            # Deflate expands at most 1,032 times, so a small read bounds the memory.
            if not (piece := packed.read(offset, 16 * 1024)):
                raise damaged("its gzip data is cut short")
            try:
                plain = inflater.decompress(piece)
            except zlib.error as error:
                raise damaged("its gzip data is corrupt") from error
            room.spend(len(plain))
            size += scratch.write(plain)
            offset += len(piece) - len(inflater.unused_data)
    return Span(scratch, start, size)


def entries(tar: Span, headers: Allowance) -> Iterator[TarEntry]:
    offset = 0
    extended: dict[bytes, bytes] = {}  # By type: the headers that describe the entry after them.
    while (block := tar.read(offset, BLOCK)).strip(b"\0"):
        headers.spend(1)
        if not _is_header(block):
            raise damaged("a tar header is not valid")
        offset += BLOCK
        kind, size = block[156:157], _number(block[124:136])
        if kind in b"xgLK":
            if size > MAX_HEADER or kind in extended:
                raise damaged("an extended tar header is too long or is repeated")
            headers.spend(size // BLOCK)
            # Go forgets what came before a global header, and applies that header to nothing.
            extended = {} if kind == b"g" else extended | {kind: tar.read(offset, size)}
        else:
            pax = _pax_records(extended.get(b"x", b""))
            headers.spend(len(pax) // 4)
            if kind == b"S" or any(key.startswith(b"GNU.sparse.") for key in pax):
                raise BadInput(
                    "The image holds a sparse file, which hides its size: store it as a plain file."
                )
            name = _text(extended.get(b"L", b"")) or pax.get(b"path") or _name(block)
            link = _text(extended.get(b"K", b"")) or pax.get(b"linkpath") or _text(block[157:257])
            size = 0 if kind in _WITHOUT_DATA else _decimal(pax.get(b"size") or b"%d" % size)
            if kind == b"\0" and size and name.endswith(b"/"):
                raise damaged("a folder has data of its own")
            if offset + size > tar.size:
                raise damaged("it is cut short")
            yield TarEntry(name, kind, link, Span(tar.file, tar.start + offset, size))
            extended = {}
        offset += size + -size % BLOCK


def _is_header(block: bytes) -> bool:
    return len(block) == BLOCK and _number(block[148:156]) == sum(block) - sum(block[148:156]) + 8 * ord(" ")


def _text(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _name(block: bytes) -> bytes:
    folder = _text(block[345:500]) if block[257:263] == b"ustar\0" else b""
    return (folder + b"/" if folder else b"") + _text(block[:100])


def _number(field: bytes) -> int:
    if field[:1] == b"\x80":
        return int.from_bytes(field[1:])
    digits = field.strip(b" \0")
    if digits.strip(b"01234567"):
        raise damaged("a tar header is not valid")
    return int(digits or b"0", 8)


def _decimal(digits: bytes) -> int:
    if not digits.isdigit() or len(digits) > 30:
        raise damaged("a size in a tar header is not valid")
    return int(digits)


def _pax_records(data: bytes) -> dict[bytes, bytes]:
    """Each record is `LENGTH KEY=VALUE` and a newline, and the length counts all of that."""
    records: dict[bytes, bytes] = {}
    offset = 0
    while offset < len(data):
        digits = data[offset : offset + 20].partition(b" ")[0]
        end = offset + _decimal(digits)
        key, equals, value = data[offset + len(digits) + 1 : end].partition(b"=")
        if end > len(data) or not equals or not value.endswith(b"\n") or len(records) >= 100:
            raise damaged("an extended tar header is not valid")
        records[key], offset = value[:-1], end
    return records


def write_file(out: IO[bytes], name: str, size: int, chunks: Iterable[bytes], mode: int = 0o644) -> None:
    header = tarfile.TarInfo(name)
    header.size, header.mode = size, mode
    out.write(header.tobuf(encoding="utf-8"))
    for chunk in chunks:
        out.write(chunk)
    out.write(bytes(-size % BLOCK))


def write_folder(out: IO[bytes], name: str) -> None:
    header = tarfile.TarInfo(name)
    header.type, header.mode = tarfile.DIRTYPE, 0o755
    out.write(header.tobuf(encoding="utf-8"))
