"""An upload's file is named by its SHA-256, so damage to it can always be found."""

import hashlib
from pathlib import Path

from referee.errors import DamagedUpload

HOW_TO_REPAIR = "Copy it from a backup into the site's uploads folder, or submit the same file again."


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damage_to(path: Path) -> str | None:
    try:
        return None if digest_of(path) == path.name else "is damaged"
    except FileNotFoundError:
        return "is missing"
    except PermissionError:
        return "cannot be read"


def checked(path: Path) -> Path:
    if damage := damage_to(path):
        raise DamagedUpload(f"The stored upload {path.name} {damage}. {HOW_TO_REPAIR}")
    return path
