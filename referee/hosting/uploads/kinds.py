"""Tells an image from code by the first bytes. A file's name is never trusted."""

import re
from pathlib import Path
from typing import Literal

from referee.errors import BadInput
from referee.hosting.uploads.tars import GZIP, refuse_other_compression

_WHAT_TO_SEND = "send a Python file, a zip with bot.py, or an image from `docker save`"
_NOT_TAKEN = {
    "a rar archive": rb"Rar!\x1a",
    "a 7z archive": rb"7z\xbc\xaf",
    "a compiled program": rb"\x7fELF|MZ.{0,62}\0|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe",
    "a PDF": rb"%PDF-",
}
_NOTEBOOK = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat|nbformat_minor)"\s*:')
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def kind_of(upload: Path) -> Literal["image", "code"]:
    return "image" if format_of(upload) == "tar" else "code"


def format_of(upload: Path) -> Literal["tar", "zip", "text"]:
    with upload.open("rb") as file:
        head = file.read(64 * 1024)
    if not head.removeprefix(b"\xef\xbb\xbf").strip() and len(head) == upload.stat().st_size:
        raise BadInput(f"The file is empty: {_WHAT_TO_SEND}.")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    if head.startswith(GZIP) or head[257:265] in (b"ustar\x0000", b"ustar  \0"):
        return "tar"
    for what, magic in _NOT_TAKEN.items():
        if re.match(magic, head):
            raise BadInput(f"The file is {what}: {_WHAT_TO_SEND}.")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BadInput("The file is UTF-16 text, which Python cannot run: save it as UTF-8.")
    if _NOTEBOOK.match(head):
        raise BadInput(
            "The file is a Jupyter notebook: export it as a Python file, and send that. In Jupyter, choose "
            "File, Save and Export Notebook As, Executable Script. In Colab, choose File, Download, Download .py."
        )
    if _CONTROL.search(head):
        refuse_other_compression(head, "The file")
        raise BadInput(f"The file is binary data of an unknown kind: {_WHAT_TO_SEND}.")
    return "text"
