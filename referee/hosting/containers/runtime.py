"""The images that are ours: the base image for sidecars, and the runtime for bots that come as Python source."""

import hashlib
import io
import os
import platform
import sys
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib import metadata
from itertools import chain
from pathlib import Path

import msgspec
from docker import APIClient
from docker.errors import APIError, DockerException, ImageNotFound

from referee.errors import RefereeFailure
from referee.hosting.containers.engine import ERRORS, close_stream, connect, explanation, failure_in
from referee.hosting.containers.profile import NOBODY
from referee.hosting.kit_files import FOLDER, LIBRARIES, kit_files, runtime_packages

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

# The referee's own copies serve wherever they run, which needs no network. Otherwise pip fetches others.
_DOCKERFILE = """\
FROM {base}
COPY libraries /opt/pikk/libraries
ENV PYTHONPATH={kit}:/opt/pikk/libraries
RUN python3 -c "import {imports}" || (rm -r /opt/pikk/libraries && python3 -m venv /tmp/pip \\
    && /tmp/pip/bin/pip install --no-cache-dir --target /opt/pikk/libraries {wanted} && rm -r /tmp/pip)
COPY ours {kit}
RUN python3 -c "import sample_bots.running, numpy.random, numpy.linalg" && python3 -m compileall -q {kit}
"""

_LIST_PACKAGES = """
import json, importlib.metadata as m
print(json.dumps({d.metadata["Name"]: d.version for d in m.distributions()}))
"""

_building = threading.Lock()


def base_image() -> str:
    return os.environ.get("PIKK_BASE_IMAGE") or f"python:{_PYTHON}-slim"


def present(api: APIClient, reference: str, what: str) -> str:
    """The id of an image that the organiser has named. It is pulled if need be."""
    try:
        return str(api.inspect_image(reference)["Id"])
    except ImageNotFound:
        pass
    try:
        cause = _pull(api, reference)
    except DockerException as error:  # the credential helper failed, but a public image needs none
        if cause := _pull(api, reference, auth_config={}):
            cause += f". No login was sent, because {explanation(error)}"
    if cause:
        raise RefereeFailure(f"{what} {reference} is not on this machine, and could not be pulled: {cause}.")
    return str(api.inspect_image(reference)["Id"])


def _pull(api: APIClient, reference: str, auth_config: dict[str, str] | None = None) -> str | None:
    """Gives the engine's reason if it fails."""
    try:
        return failure_in(api.pull(reference, stream=True, decode=True, auth_config=auth_config))
    except APIError as error:
        return explanation(error)


def default_runtime(api: APIClient, base: str) -> str:
    """Our kit with NumPy, built once on the base image."""
    ours = [(f"ours/{name}", path.read_bytes()) for name, path in kit_files()]
    dockerfile = _DOCKERFILE.format(
        base=base, kit=FOLDER, imports=", ".join(LIBRARIES), wanted=" ".join(LIBRARIES)
    ).encode()
    recipe = repr([dockerfile, runtime_packages(), _PYTHON, platform.machine(), ours]).encode()
    tag = f"pikk-runtime:{hashlib.sha256(recipe).hexdigest()[:16]}"
    with _building, tempfile.TemporaryFile() as context:
        if not api.images(tag):
            with tarfile.open(fileobj=context, mode="w") as archive:
                libraries = ((name, path.read_bytes()) for name, path in _library_files())
                for name, content in chain([("Dockerfile", dockerfile)], ours, libraries):
                    header = tarfile.TarInfo(name)
                    header.size, header.mode = len(content), 0o755
                    archive.addfile(header, io.BytesIO(content))
            context.seek(0)
            steps = api.build(
                fileobj=context, custom_context=True, tag=tag, rm=True, forcerm=True, decode=True
            )
            if cause := failure_in(steps):
                raise RefereeFailure(f"The runtime for Python bots could not be built: {cause}.")
    return str(api.inspect_image(tag)["Id"])


def packages_in_image(image: str) -> dict[str, str] | None:
    """The version of each package that its python3 has, or None if that cannot be found out."""
    with suppress(*ERRORS, msgspec.DecodeError, UnicodeError), closing(connect(30)) as api:
        host = api.create_host_config(network_mode="none", read_only=True, cap_drop=["ALL"])
        command = ["python3", "-c", _LIST_PACKAGES]
        container = api.create_container(
            image, entrypoint=command, user=str(NOBODY), host_config=host, use_config_proxy=False
        )
        try:
            output = api.attach(container, stderr=False, stream=True)
            api.start(container)
            printed = b"".join(output)
            close_stream(output)
            return msgspec.json.decode(printed, type=dict[str, str])
        finally:
            api.remove_container(container, v=True, force=True)
    return None


def _library_files() -> Iterator[tuple[str, Path]]:
    for name in runtime_packages():
        for file in metadata.files(name) or ():
            if not {"..", "tests", "__pycache__"} & {*file.parts}:
                yield f"libraries/{file.as_posix()}", Path(str(file.locate()))
