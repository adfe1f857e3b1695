"""Brings a bot's image into the engine. It is only ever known by its id and our labels, and never by a tag."""

import io
import re
import tempfile
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from docker.errors import APIError

from referee.errors import BadInput, RefereeFailure
from referee.hosting.containers.engine import (
    ERRORS,
    Engine,
    connect,
    explanation,
    failure_in,
    obstacle,
    our_failure,
)
from referee.hosting.containers.runtime import base_image, default_runtime, present
from referee.hosting.instance import StartRefused
from referee.hosting.kit_files import FOLDER, LAUNCHER, kit_files
from referee.hosting.sources import Source
from referee.hosting.uploads import tars
from referee.hosting.uploads.archive import rewrite_archive
from referee.hosting.uploads.code import write_source_tar
from referee.hosting.uploads.integrity import checked

_OWNER = "pikk.image-of"
_UPLOAD = "pikk.upload"
_LAUNCHED = "pikk.launcher"


def local_image(reference: str) -> str:
    """The id of an image that the user of this machine has named."""
    if found := obstacle():
        raise BadInput(f"docker:{reference} cannot be run. {found}")
    with closing(connect()) as api, our_failure(f"it looked for {reference}"):
        return present(api, reference, "The image")


def _upload_label(source: Source) -> str:
    return f"{source.value} {source.image or ''}".strip()


def find(engine: Engine, source: Source) -> str | None:
    """An earlier release's image of Python source has no launcher, and is only what a new one is built on."""
    return _newest(engine, source, *([_LAUNCHED] if source.kind == "code" else []))


def _newest(engine: Engine, source: Source, *labels: str) -> str | None:
    ours: Any = {"label": [f"{_OWNER}={engine.owner}", f"{_UPLOAD}={_upload_label(source)}", *labels]}
    return next((str(image["Id"]) for image in engine.api.images(filters=ours)), None)


def load(engine: Engine, source: Source, upload: Path) -> str:
    checked(upload)
    # The labels also give the image an id of its own, so that removing it cannot take anybody else's.
    labels = {_OWNER: engine.owner, _UPLOAD: _upload_label(source)}
    with tempfile.TemporaryFile(dir=upload.parent) as archive:
        if source.kind == "code":
            write_source_tar(upload, archive)
            archive.seek(0)
            return _on_runtime(engine, source, archive, labels)
        rewrite_archive(upload, archive, labels)
        archive.seek(0)
        steps = list(engine.api.load_image(archive, quiet=True) or ())
    loaded = re.search(r"sha256:[0-9a-f]{64}", "".join(step.get("stream", "") for step in steps))
    cause = failure_in(steps)
    if loaded and not cause:
        return loaded[0]
    if loaded:  # or the next try would find it by its labels, and take it for whole
        with suppress(APIError):
            engine.api.remove_image(loaded[0], noprune=True)
    cause = cause or "it gave no reason"
    raise (RefereeFailure if "no space" in cause else StartRefused)(
        f"Docker would not load the image: {cause[:300]}."
    )


def _on_runtime(engine: Engine, source: Source, files: Any, labels: dict[str, str]) -> str:
    """The runtime with the files copied in. The container that this takes is never started."""
    api = engine.api
    runtime = _newest(engine, source) or (source.image and present(api, source.image, "The runtime image"))
    container = engine.create(
        runtime or default_runtime(api, present(api, base_image(), "The base image")),
        labels | {_LAUNCHED: "yes"},
        entrypoint=["python3", LAUNCHER, "bot.py"],
        working_dir="/bot",
    )
    try:
        if runtime:
            api.put_archive(container, "/", _kit_tar())
        api.put_archive(container, "/", files)
        return str(api.commit(container)["Id"])
    except APIError as error:
        if "no space" in explanation(error):
            raise
        raise StartRefused(f"Docker would not take the bot's files: {explanation(error)}.") from error
    finally:
        engine.remove(container)


def _kit_tar() -> bytes:
    out = io.BytesIO()
    for name, path in kit_files():
        content = path.read_bytes()
        tars.write_file(out, f"{FOLDER[1:]}/{name}", len(content), [content])
    return out.getvalue() + tars.END


def remove_unwanted(engine: Engine, wanted: Collection[Source]) -> list[str]:
    """Remove our images of all other sources, and give their ids. One that a container uses stays."""
    keys = {*map(_upload_label, wanted)}
    removed = []
    with suppress(*ERRORS):
        for image in engine.api.images(filters={"label": f"{_OWNER}={engine.owner}"}):
            if image["Labels"].get(_UPLOAD) not in keys:
                with suppress(APIError):
                    engine.api.remove_image(image["Id"], noprune=True)
                    removed.append(image["Id"])
    return removed
