"""Turns what an author names into one file to upload. Docker's own command is used, so its settings all apply."""

import gzip
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import click

from referee.errors import BadInput
from referee.hosting.sources import SAMPLES, url_source


def plain_fields(source: str) -> dict[str, str]:
    """What to send for a URL or a sample bot. Anything else needs `pack`."""
    if source.startswith("docker:"):
        if not source[7:] or source[7] == "-":
            raise BadInput("Give an image after docker:, such as docker:my-bot.")
        return {}
    if "://" in source:
        return {"url": url_source(source).value}
    path = Path(source)
    if source and (path.is_file() or (path / "Dockerfile").is_file() or (path / "bot.py").is_file()):
        return {}
    if source.lower() in SAMPLES:
        return {"sample": source}
    if source and path.is_dir():
        raise BadInput(f"The folder {source} holds neither a Dockerfile nor a bot.py.")
    raise BadInput(
        f"There is no file or folder {source!r}: "
        f"give one, or docker:IMAGE, a URL or a sample bot ({', '.join(SAMPLES)})."
    )


def default_name(source: str) -> str:
    if source.startswith("docker:"):
        return source[7:].rpartition("/")[2].partition("@")[0].partition(":")[0]
    if "://" in source:
        return urlsplit(source).hostname or ""
    path = Path(source).resolve()
    if path.is_dir():
        return path.name
    return path.parent.name if path.name == "bot.py" else Path(path.name.removesuffix(".gz")).stem


def pack(source: str, platform: str, scratch: Path, compress: bool) -> Path | None:
    """None for an image that is not on this machine, which the site may be able to fetch."""
    if source.startswith("docker:"):
        if _docker_answers("image", "inspect", source[7:]):
            return _save(source[7:], scratch, compress)
        _say(f"Docker has no {source[7:]} on this machine, so the site is asked to fetch it.")
        return None
    path = Path(source)
    if path.is_file():
        return path
    if (path / "Dockerfile").is_file():
        if _docker_answers("version"):
            return _save(_build(path, platform), scratch, compress)
        if not (path / "bot.py").is_file():
            raise BadInput(
                f"Docker is needed to build {source}, and does not answer: install it or start it."
            )
        _say(
            "Docker does not answer on this machine, so the folder goes as Python source, without its Dockerfile."
        )
    with zipfile.ZipFile(scratch / "bot.zip", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in _source_files(path):
            archive.write(file, file.relative_to(path))
    return scratch / "bot.zip"


def _source_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not _is_environment(path):
            yield from _source_files(path)


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _docker_answers(*arguments: str) -> bool:
    try:
        return subprocess.run(["docker", *arguments], capture_output=True, timeout=60).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def _build(folder: Path, platform: str) -> str:
    """The image stays under a tag of its folder's own, so that the next build can use its layers."""
    folder = folder.resolve()
    tag = f"pikk-submit:{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    command = ["docker", "build", "--platform", platform, "--force-rm", "--tag", tag]
    if base := os.environ.get("PIKK_BASE_IMAGE"):
        command += ["--build-arg", f"PIKK_BASE_IMAGE={base}"]
    _say(f"Building {tag} for {platform}.")
    if subprocess.run([*command, str(folder)], stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise BadInput(f"Docker could not build {folder}: its output above says why.")
    return tag


def _save(image: str, scratch: Path, compress: bool) -> Path:
    _say("Saving and compressing the image." if compress else "Saving the image.")
    path = scratch / "image"
    with (
        path.open("wb") as file,
        gzip.GzipFile(fileobj=file, mode="wb", compresslevel=3, mtime=0) if compress else file as out,
        tempfile.TemporaryFile() as errors,
    ):
        command = ["docker", "save", _one_image(image)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as saving:
            assert saving.stdout
            shutil.copyfileobj(saving.stdout, out, 1 << 20)
        if saving.returncode:
            errors.seek(0)
            cause = errors.read(300).decode(errors="replace").strip().rstrip(".")
            raise BadInput(f"Docker could not save {image}: {cause}.")
    return path


def _one_image(image: str) -> str:
    """Given a name with no tag, `docker save` would write every tag of it."""
    untagged = ":" not in image.rpartition("/")[2]
    return f"{image}:latest" if untagged and _docker_answers("image", "inspect", f"{image}:latest") else image


def _say(sentence: str) -> None:
    click.echo(sentence, err=True)
