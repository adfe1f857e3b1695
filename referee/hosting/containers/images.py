"""Brings a bot's image into the engine. It is only ever known by its id and our labels, and never by a tag."""

import re
import tempfile
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from docker.errors import APIError

from referee.errors import BadInput, RefereeFailure
from referee.hosting.containers.engine import ERRORS, Engine, connect, explanation, our_failure, unavailable
from referee.hosting.containers.runtime import base_image, default_runtime, present
from referee.hosting.instance import StartRefused
from referee.hosting.sources import Source
from referee.hosting.uploads.archive import rewrite_archive
from referee.hosting.uploads.code import write_source_tar
from referee.hosting.uploads.integrity import checked

_OWNER = "pikk.image-of"
_UPLOAD = "pikk.upload"


def local_image(reference: str) -> str:
    """The id of an image that the user of this machine has named."""
    if reason := unavailable():
        raise BadInput(f"docker:{reference} cannot be run. {reason}.")
    with closing(connect()) as api, our_failure(f"it looked for {reference}"):
        return present(api, reference, "The image")


def _upload_label(source: Source) -> str:
    return f"{source.value} {source.image or ''}".strip()


def find(engine: Engine, source: Source) -> str | None:
    ours: Any = {"label": [f"{_OWNER}={engine.owner}", f"{_UPLOAD}={_upload_label(source)}"]}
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
    for step in steps:
        if loaded := re.search(r"sha256:[0-9a-f]{64}", step.get("stream", "")):
            return loaded[0]
    cause = "; ".join(step["error"] for step in steps if "error" in step)
    raise (RefereeFailure if "no space" in cause else StartRefused)(
        f"Docker would not load the image: {cause[:300]}."
    )


def _on_runtime(engine: Engine, source: Source, files: Any, labels: dict[str, str]) -> str:
    """The runtime with the files copied in. The container that this takes is never started."""
    api = engine.api
    if source.image:
        runtime = present(api, source.image, "The runtime image")
    else:
        runtime = default_runtime(api, present(api, base_image(), "The base image"))
    container = engine.create(runtime, labels, entrypoint=["python3", "bot.py"], working_dir="/bot")
    try:
        api.put_archive(container, "/", files)
        return str(api.commit(container)["Id"])
    except APIError as error:
        if "no space" in explanation(error):
            raise
        raise StartRefused(f"Docker would not take the bot's files: {explanation(error)}.") from error
    finally:
        engine.remove(container)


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
