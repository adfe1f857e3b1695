"""Where a bot comes from."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from referee.errors import BadInput
from referee.table.address import Address, without_secrets

SAMPLES = ("random", "heuristic", "search")
MAX_URL = 2000


class Source(Struct, frozen=True, omit_defaults=True):
    kind: Literal["sample", "url", "python", "program", "cmd", "docker", "image", "code"]
    value: str
    """For an uploaded `image` or `code`, the name of its file."""
    within: tuple[str, ...] | None = None
    """The networks that a team's URL may lead to."""
    image: str | None = None
    """For `docker`, the image's id. For `code`, the runtime image, if it is not our own."""
    folder: str | None = None
    """Where a `cmd` runs, or what a `docker` image was built from."""
    environment: str | None = None
    """The virtual environment that a file runs in, if it is not Pikk's own."""
    debug: bool = False
    """It has no deadline, and a process of it has the terminal."""

    @property
    def is_file(self) -> bool:
        return self.kind in ("python", "program")

    @property
    def working_folder(self) -> Path:
        return Path(self.value).parent if self.is_file else Path(self.folder or ".").absolute()

    @property
    def contained(self) -> bool:
        return self.kind in ("docker", "image", "code")

    @property
    def address(self) -> Address:
        return Address(self.value, self.within, untimed=self.debug)

    @property
    def hosted(self) -> bool:
        return self.kind != "url"

    @property
    def shown(self) -> str:
        """For messages and files that others may read. A command line may hold a secret too."""
        if self.kind == "cmd":
            return "a command"
        if self.kind in ("image", "code"):
            return (
                f"uploaded {'image' if self.kind == 'image' else 'Python source'}, SHA-256 {self.value[:12]}"
            )
        return without_secrets(self.value) if self.kind == "url" else self.value

    @property
    def endpoint(self) -> str:
        """The same for two spellings of one URL, which must share the bot's `concurrency`."""
        return _endpoint(self.value)

    def fingerprint(self) -> str:
        """Changes with the image, the command, the URL or the main file, and when the deadline is lifted."""
        text = (self.image or self.value).encode(errors="replace")
        content = Path(self.value).read_bytes() if self.is_file else text
        return hashlib.sha256(self.kind.encode() + content + b"debug" * self.debug).hexdigest()[:16]


@lru_cache(maxsize=1024)
def _endpoint(url: str) -> str:
    address = Address(url)
    return f"{address.host_and_port} {address.head('GET', '').decode()}"


def sample_source(name: str) -> Source:
    if name.lower() not in SAMPLES:
        raise BadInput(f"Unknown sample bot {name!r}: choose from {', '.join(SAMPLES)}.")
    return Source("sample", name.lower())


def url_source(url: str) -> Source:
    url = url.strip()
    try:
        host, _ = Address(url).host_and_port
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and re.fullmatch(r"[\w.:-]+", host)
    except ValueError:
        usable = False
    if not usable or len(url) > MAX_URL or not url.isprintable() or " " in url:
        raise BadInput("A bot's URL must be a valid http or https address, such as http://example.org:8080/.")
    return Source("url", url)
