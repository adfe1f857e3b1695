import gzip
import io
import struct
import tarfile
import zipfile

import pytest

from referee.hosting.uploads import code
from referee.hosting.uploads.code import inspect_code, write_source_tar
from referee.hosting.uploads.kinds import kind_of
from tests.referee.hosting.uploads.packing import LAYER, refusal, untar, zipped

FLAGS, PACKED_SIZE, SIZE = 8, 20, 24


def source_tar(path):
    out = io.BytesIO()
    write_source_tar(path, out)
    return out.getvalue()


def with_mode(name, mode):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    return info, "contents"


def claiming(data, field, value):
    """The zip with one field of its last directory entry changed."""
    at = data.rindex(b"PK\x01\x02") + field
    return data[:at] + struct.pack("<I", value) + data[at + 4 :]


def test_one_file_becomes_bot_py_byte_for_byte(upload):
    source = b"\xef\xbb\xbfraise SystemExit('never run')\r\n"
    assert inspect_code(upload(source)) == len(source)
    assert untar(source_tar(upload(source))) == {"bot/bot.py": source}


@pytest.mark.parametrize(
    ("bot", "companion", "clutter"),
    [
        ("bot.py", "lib/bot.py", []),
        ("./bot.py", "./lib/bot.py", ["./"]),
        ("mine/v2/bot.py", "mine/v2/lib/bot.py", ["mine/", "mine/v2/"]),
        ("mine/bot.py", "mine/lib/bot.py", ["__MACOSX/mine/._bot.py", ".DS_Store", "mine/.DS_Store"]),
        ("mine\\Bot.py", "mine\\lib\\bot.py", ["mine\\lib\\"]),
    ],
)
def test_a_zip_is_unwrapped_down_to_its_outermost_bot_py(upload, bot, companion, clutter):
    path = upload(zipped(*clutter, companion, bot))
    assert inspect_code(path) == len(bot + companion)
    assert untar(source_tar(path)) == {"bot/bot.py": bot.encode(), "bot/lib/bot.py": companion.encode()}


def test_everything_belongs_to_root_and_anyone_can_read_and_run_it(upload):
    path = upload(zipped(with_mode("bot.py", 0o104700), with_mode("data/é.txt", 0o100600)))
    with tarfile.open(fileobj=io.BytesIO(source_tar(path))) as written:
        assert [(m.name, m.mode, m.uid, m.gid) for m in written] == [
            ("bot", 0o755, 0, 0),
            ("bot/data", 0o755, 0, 0),
            ("bot/bot.py", 0o755, 0, 0),
            ("bot/data/é.txt", 0o755, 0, 0),
        ]


def test_only_a_script_loses_its_windows_line_ends(upload):
    files = {"bot.py": b"pass\r\n", "engine": b"#!/bin/sh\r\ntrue\r\n", "packed": b"#!/bin/sh\r\n\0\r\n"}
    expected = files | {"engine": b"#!/bin/sh\ntrue\n"}
    assert untar(source_tar(upload(zipped(*files.items())))) == {f"bot/{k}": v for k, v in expected.items()}


REFUSED = {
    "parent": (zipped("bot.py", "a/../../x"), "outside the zip"),
    "parent with backslashes": (zipped("bot.py", "..\\x"), "outside the zip"),
    "absolute": (zipped("/bot.py"), "outside the zip"),
    "drive": (zipped("C:\\bot.py"), "outside the zip"),
    "link": (zipped("bot.py", with_mode("x", 0o120777)), "link"),
    "encrypted": (claiming(zipped("bot.py"), FLAGS, 1), "password"),
    "bzip2": (zipped("bot.py", compression=zipfile.ZIP_BZIP2), "Deflate"),
    "no bot": (zipped("main.py"), "no bot.py"),
    "empty": (zipped(), "no bot.py"),
    "two folders": (zipped("a/bot.py", "b/bot.py"), "keep only one"),
    "two spellings": (zipped("bot.py", "Bot.py"), "keep only one"),
    "same name twice": (zipped("bot.py", "x", "x"), "twice"),
    "file and folder": (zipped("bot.py", "x", "x/y"), "twice"),
    "files beside the wrapper": (zipped("src/bot.py", "data/weights"), "'data/weights' is outside"),
    "long name": (zipped("bot.py", "x" * 256), "too long"),
    "too big": (claiming(zipped("bot.py"), SIZE, 200_000_001), "200 MB"),
    "bigger than it says": (claiming(zipped(("bot.py", "x" * 10**6)), SIZE, 10), "damaged"),
    "smaller than it says": (claiming(zipped("bot.py"), SIZE, 10), "damaged"),
    "overlapping": (claiming(zipped("bot.py"), PACKED_SIZE, 10**6), "damaged"),
    "cut short": (zipped("bot.py")[:-30], "damaged"),
    "an image": (LAYER, "tar"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_code_is_refused(upload, case):
    data, cause = REFUSED[case]
    assert cause in refusal(inspect_code, upload(data))
    assert cause in refusal(source_tar, upload(data))


def test_files_and_folders_are_counted(upload, monkeypatch):
    monkeypatch.setattr(code, "MAX_FILES", 3)
    assert inspect_code(upload(zipped("bot.py", "a", "b"))) == 8
    assert "10,000 files" in refusal(inspect_code, upload(zipped("bot.py", "a", "b", "c")))
    assert "10,000 files" in refusal(inspect_code, upload(zipped("bot.py", "a/b/c/d")))


def test_a_huge_directory_is_refused_unread(upload):
    end = struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, 9_000_000, 4, 0)
    assert "10,000 files" in refusal(inspect_code, upload(b"PK\x03\x04" + bytes(9_000_000) + end))


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (LAYER, "image"),
        (gzip.compress(LAYER), "image"),
        (zipped("bot.py"), "code"),
        (b"MZ = 1\n", "code"),
        (b"#" * 257 + b"ustar  \n", "code"),
    ],
    ids=["tar", "gzip", "zip", "like a program", "like a tar"],
)
def test_the_kind_is_told_by_content(upload, data, kind):
    assert kind_of(upload(data)) == kind


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (b"Rar!\x1a\x07\0", "rar"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"\x7fELF\x02", "compiled"),
        (b"\x28\xb5\x2f\xfd\0", "zstd"),
        ("pass".encode("utf-16"), "UTF-8"),
        (b"\0\1", "binary"),
    ],
)
def test_anything_else_is_named(upload, data, cause):
    assert cause in refusal(kind_of, upload(data))
