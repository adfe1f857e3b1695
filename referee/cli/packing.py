"""Turns what an author names into one file to upload."""

import gzip
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from referee.errors import BadInput
from referee.hosting.arguments import main_file
from referee.hosting.building import build_dockerfile, build_with_packages, docker_answers, docker_says
from referee.hosting.environments import is_environment, say
from referee.hosting.kit_files import LIBRARIES, lacking_sentence
from referee.hosting.requirements import FILE, ON_LINUX, Packages, Requirements
from referee.hosting.sources import SAMPLES, Source, sample_source, url_source
from referee.local.bot_files import BotFiles


def submitted_source(text: str) -> Source:
    """Nothing is fetched or installed. Any file that is not a program counts as `python`, and the site judges it."""
    if text.startswith("docker:"):
        if not text[7:] or text[7] == "-":
            raise BadInput("Give an image after docker:, such as docker:my-bot.")
        return Source("docker", text[7:])
    if "://" in text:
        return url_source(text)
    path = Path(text)
    if text and path.is_file():
        return _file_source(path)
    if text and path.is_dir() and ((path / "Dockerfile").is_file() or main_file(path)):
        return Source("python", str(path.resolve() / "bot.py"))
    if text.lower() in SAMPLES:
        return sample_source(text)
    if text and path.is_dir():
        raise BadInput(f"The folder {text} holds neither a Dockerfile nor a bot.py.")
    raise BadInput(
        f"There is no file or folder {text!r}: give one, or docker:IMAGE, a URL or a sample bot ({', '.join(SAMPLES)})."
    )


def pack(
    source: str, platform: str, scratch: Path, compress: bool, packages: Packages | None = None
) -> Path | None:
    """None for an image that is not on this machine, which the site may be able to fetch."""
    if source.startswith("docker:"):
        if docker_says("image", "inspect", source[7:]):
            return _save(source[7:], scratch, compress)
        say(f"Docker has no {source[7:]} on this machine, so the site is asked to fetch it.")
        return None
    made = image_or_file(Path(source), platform, scratch, packages)
    return made if isinstance(made, Path) else _save(made, scratch, compress)


def image_or_file(path: Path, platform: str, scratch: Path, packages: Packages | None) -> str | Path:
    """The tag of the image that was built, or a file of source. `packages` are the site's, if they are known."""
    main = main_file(path) if path.is_dir() else path
    if path.is_dir() and (path / "Dockerfile").is_file():
        if not main or docker_answers():
            return build_dockerfile(path, platform)
        say(
            "Docker does not answer on this machine, so the folder goes as Python source, without its Dockerfile."
        )
    assert main
    source = _file_source(main)
    if source.kind == "python" and main.suffix.lower() != ".py":
        return main
    found = BotFiles(source)
    files = dict(_folder_files(path, path)) if path.is_dir() else _named_files(found)
    unknown = sorted(found.imported_packages - {*(packages or LIBRARIES)})
    # A file that needs nothing else may well lie beside the requirements of some other program.
    alone = path.is_file() and source.kind == "python" and len(files) == 1
    wanted = Requirements(found.folder, ON_LINUX)
    files = _with_bot_py(files, source, scratch)
    if wanted and (unknown or not alone):
        if docker_answers():
            return build_with_packages(
                files, wanted, sorted(found.imported_packages & {*LIBRARIES}), platform
            )
        _compare_with_site(wanted, packages)
    elif unknown and packages and {*LIBRARIES} <= packages.keys():
        say(lacking_sentence(unknown))
    if alone:
        return path
    with zipfile.ZipFile(scratch / "bot.zip", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, file in sorted(files.items()):
            archive.write(file, name)
    return scratch / "bot.zip"


def _compare_with_site(wanted: Requirements, packages: Packages | None) -> None:
    if packages is None:
        names = ", ".join([*(package.name for package in wanted.named), *wanted.opaque])
        say(
            f"Docker does not answer, so the bot goes as Python source. It needs {names}, which the site may lack."
        )
    elif absent := wanted.absent_from(packages):
        raise BadInput(
            f"The site lacks {', '.join(absent)}, and Docker does not answer on this machine, so nothing was sent. "
            "Install or start Docker, which builds an image that has them, or ask the organiser to add them. "
            f"If the bot does not need them, remove them from {wanted.file}."
        )
    elif doubtful := [*wanted.unmet_by(packages), *wanted.opaque]:
        say(
            f"Docker does not answer, so the bot runs on the site's packages, and not on {', '.join(doubtful)}."
        )


def _file_source(path: Path) -> Source:
    with path.open("rb") as file:
        line = file.readline(200)
    program = line.startswith(b"\x7fELF") or (line.startswith(b"#!") and b"python" not in line)
    return Source("program" if program and path.suffix.lower() != ".py" else "python", str(path.resolve()))


def _folder_files(folder: Path, top: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_file():
            yield path.relative_to(top).as_posix(), path
        elif path.is_dir() and not (path.is_symlink() or is_environment(path) or _holds_results(path)):
            yield from _folder_files(path, top)


def _holds_results(folder: Path) -> bool:
    """A league or a site that was run in the bot's folder. Its seeds and tokens are secrets."""
    return folder.name.startswith("pikk-") or (folder / "league.json").exists()


def _named_files(found: BotFiles) -> dict[str, Path]:
    """The main file with those that it imports or names, unless they are hidden or outside its folder."""
    paths = {name: found.folder / name for name in found.code_and_inputs() if name != FILE}
    return {
        name: path
        for name, path in paths.items()
        if path == found.main or not any(part.startswith(".") for part in Path(name).parts)
    }


def _with_bot_py(files: dict[str, Path], source: Source, scratch: Path) -> dict[str, Path]:
    """A site starts bot.py."""
    main = Path(source.value)
    if main.name.lower() == "bot.py":
        return {"bot.py" if name.lower() == "bot.py" else name: path for name, path in files.items()}
    if "bot.py" in files:
        raise BadInput(
            f"{main.name} uses bot.py, and a site would start that file instead: give it another name."
        )
    if source.kind == "python":
        return files | {"bot.py": main}
    (starter := scratch / "bot.py").write_text(
        f"import os\n\nos.execl({f'./{main.name}'!r}, 'bot')\n", "utf-8"
    )
    return files | {"bot.py": starter}


def _save(image: str, scratch: Path, compress: bool) -> Path:
    say("Saving and compressing the image." if compress else "Saving the image.")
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
    return f"{image}:latest" if untagged and docker_says("image", "inspect", f"{image}:latest") else image
