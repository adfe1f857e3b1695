"""Finds the engine that the `docker` command would use: DOCKER_HOST, or else the current context."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from docker.errors import DockerException
from docker.tls import TLSConfig
from docker.utils import kwargs_from_env


def client_settings() -> dict[str, Any]:
    """Keywords for `docker.APIClient`.

    The library's own reader of contexts finds none without a config.json, and passes over one that is missing.
    """
    home = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"))  # noqa: PTH111
    name = os.environ.get("DOCKER_CONTEXT") or _current_context(home)
    if os.environ.get("DOCKER_HOST") or name == "default":
        return dict(kwargs_from_env())
    key = hashlib.sha256(name.encode()).hexdigest()
    try:
        endpoint = json.loads((home / "contexts/meta" / key / "meta.json").read_bytes())["Endpoints"][
            "docker"
        ]
        settings = {"base_url": endpoint["Host"]}
    except (OSError, ValueError, LookupError, TypeError):
        raise DockerException(
            f"its context {name!r} is missing or damaged (choose another with docker context use)"
        ) from None
    if (keys := home / "contexts/tls" / key / "docker").is_dir():
        authority, own = keys / "ca.pem", (str(keys / "cert.pem"), str(keys / "key.pem"))
        settings["tls"] = TLSConfig(
            client_cert=own if (keys / "key.pem").exists() else None,
            ca_cert=str(authority) if authority.exists() else None,
            verify=not endpoint.get("SkipTLSVerify"),
        )
    return settings


def _current_context(home: Path) -> str:
    try:
        return str(json.loads((home / "config.json").read_bytes())["currentContext"] or "default")
    except (OSError, ValueError, LookupError, TypeError):
        return "default"
