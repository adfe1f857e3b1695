"""A bot's `requirements.txt`, read as far as is needed to say which packages a Python lacks."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

Packages = Mapping[str, str]
"""The version of each installed package, by its name."""

FILE = "requirements.txt"
ON_LINUX = {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"}


class Requirements:
    def __init__(self, folder: Path, markers: dict[str, str] | None = None) -> None:
        """`markers` describe the system that is to have the packages, if it is not this one."""
        self.file = folder / FILE
        self.lines = list(_lines(self.file, set()))
        self.named: list[Requirement] = []
        self.opaque: list[str] = []
        """Paths, URLs and packages with extras. Only pip can tell what they need."""
        for line in self.lines:
            if line.startswith("-") and not line.startswith(("-e", "--editable")):
                continue
            try:
                wanted = Requirement(re.split(r"\s--", line)[0])
            except InvalidRequirement:
                self.opaque.append(line)
                continue
            if wanted.name.lower() != "pikk" and (not wanted.marker or wanted.marker.evaluate(markers)):
                self.named.append(wanted)
                self.opaque += [line] if wanted.extras else []

    def __bool__(self) -> bool:
        return bool(self.named or self.opaque)

    def absent_from(self, packages: Packages) -> list[str]:
        names = {*map(canonicalize_name, packages)}
        return [wanted.name for wanted in self.named if canonicalize_name(wanted.name) not in names]

    def unmet_by(self, packages: Packages) -> list[str]:
        """Those that are absent, or there in another version."""
        versions = {canonicalize_name(name): version for name, version in packages.items()}
        return [
            f"{wanted.name}{wanted.specifier}"
            for wanted in self.named
            if not _allows(wanted, versions.get(canonicalize_name(wanted.name)))
        ]


def text_of(file: Path) -> str:
    content = file.read_bytes()
    # `pip freeze > requirements.txt` writes UTF-16 in PowerShell.
    return content.decode(json.detect_encoding(content), errors="replace")


def _lines(file: Path, seen: set[Path]) -> Iterator[str]:
    """Without comments, and with the lines of the files that it includes."""
    if not file.is_file() or file.resolve() in seen:
        return
    seen.add(file.resolve())
    for line in re.sub(r"\\\r?\n", "", text_of(file)).splitlines():
        line = re.split(r"(?:^|\s)#", line)[0].strip()
        if (other := re.fullmatch(r"(?:--requirement|-r)[=\s]*(.+)", line)) and "://" not in line:
            yield from _lines(file.parent / other[1], seen)
        elif line:
            yield line


def _allows(wanted: Requirement, version: str | None) -> bool:
    try:
        return version is not None and wanted.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return not wanted.specifier
