"""The page that takes a newcomer to a first bot, and the starters that it offers."""

import io
import zipfile
from functools import cache
from pathlib import Path

from flask import Response, render_template

from referee.errors import NotFound
from referee.hosting.kit_files import LIBRARIES, runtime_packages
from referee.hosting.starters import starter_files
from referee.service.bots import platform
from referee.service.bots.conditions import contests_ahead
from referee.web.api.routes import download
from referee.web.auth import site
from referee.web.pages.routing import blueprint

LANGUAGES = {"python": "Python", "javascript": "JavaScript", "java": "Java", "rust": "Rust"}


@blueprint.get("/get-started")
def get_started() -> str:
    with site().database.read() as session:
        contests = contests_ahead(session)
    runs_on, no_uploads = platform.platform_or_reason()
    return render_template(
        "bots/get_started.html",
        languages=LANGUAGES,
        contests=contests,
        platform=runs_on,
        no_uploads=no_uploads,
        libraries={name: runtime_packages()[name] for name in LIBRARIES},
    )


@blueprint.get("/get-started/bot.py")
def python_starter() -> Response:
    return download(
        Response(starter_files("python")[Path("bot.py")].read_bytes(), mimetype="text/x-python"), "bot.py"
    )


@blueprint.get("/get-started/<language>.zip")
def starter(language: str) -> Response:
    if language not in LANGUAGES:
        raise NotFound(f"There is no such starter: choose from {', '.join(LANGUAGES)}.")
    return download(Response(_zipped(language), mimetype="application/zip"), f"{language}-starter.zip")


@cache
def _zipped(language: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in starter_files(language).items():
            archive.write(path, name)
    return content.getvalue()
