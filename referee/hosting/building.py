"""Builds a bot's image on its author's machine. Docker's own command is used, so all its settings apply."""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from referee.errors import BadInput
from referee.hosting import kit_files
from referee.hosting.environments import cached_environment, is_environment, own_environment, packages_in, say

if TYPE_CHECKING:
    from referee.hosting.requirements import Requirements

# The wheels stay behind in the first stage. The sandbox's root is read-only, so modules are compiled now.
_WITH_PACKAGES = """\
FROM {base} AS packages
COPY needs /needs
WORKDIR /needs
RUN python3 -m venv --system-site-packages /opt/pikk/venv \\
    && ({pip} --no-index || {pip})
FROM {base}
COPY --from=packages /opt/pikk/venv /opt/pikk/venv
COPY kit {kit}
ENV PATH=/opt/pikk/venv/bin:$PATH HOST=0.0.0.0
RUN cd {kit} && python3 -c "import sample_bots.running"
COPY bot /bot
WORKDIR /bot
CMD ["python3", "{launcher}", "bot.py"]
"""
_PINS = "pikk-versions.txt"
_ABOUT_PYTHON = "import platform as p; print(p.python_version(), p.machine(), *p.libc_ver())"


def docker_says(*arguments: str, seconds: int = 60) -> str | None:
    """None if the command fails."""
    try:
        command = ["docker", *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def docker_answers() -> bool:
    return docker_says("version") is not None


def build_dockerfile(folder: Path, platform: str | None = None) -> str:
    """Gives the image's tag. If the image runs bot.py, it also gets the kit, as the file would on this machine."""
    if not docker_answers():
        raise BadInput(f"Docker is needed to build {folder}, and does not answer: install it or start it.")
    tag = _tag_of(folder)
    say(f"Building {tag} for {platform or 'this machine'}.")
    with tempfile.TemporaryDirectory(prefix="pikk-build-") as scratch:
        context = folder
        if environments := [path.name for path in folder.iterdir() if path.is_dir() and is_environment(path)]:
            context = Path(scratch, "context")
            shutil.copytree(
                folder, context, symlinks=True, ignore=lambda at, _: environments if at == str(folder) else []
            )
        _build(context, tag, platform, folder)
        if (folder / "bot.py").is_file() and (command := _through_launcher(tag)):
            layer = Path(scratch, "layer")
            _copy(dict(kit_files.kit_files()), layer / "kit")
            steps = f"FROM {tag}\nCOPY kit {kit_files.FOLDER}\nENTRYPOINT []\nCMD {json.dumps(command)}\n"
            (layer / "Dockerfile").write_text(steps, "utf-8")
            _build(layer, tag, platform, folder)
    return tag


def build_with_packages(
    files: Mapping[str, Path], wanted: "Requirements", also: Iterable[str], platform: str
) -> str:
    """An image of these files, with the kit, the packages that are `wanted`, and `also` these. Gives its tag."""
    from referee.hosting.requirements import FILE, text_of

    folder = wanted.file.parent
    tag = _tag_of(folder)
    say(f"Building {tag} for {platform}, with the packages of {wanted.file}.")
    environment = own_environment(folder)
    base = os.environ.get("PIKK_BASE_IMAGE") or f"python:{_python_version(environment)}-slim"
    with tempfile.TemporaryDirectory(prefix="pikk-build-") as scratch:
        context, needs = Path(scratch), Path(scratch, "needs")
        _copy(dict(kit_files.kit_files()), context / "kit")
        _copy({name: path for name, path in files.items() if not name.startswith("wheels/")}, context / "bot")
        # While the requirements name no file of the bot's, a change to its code leaves the packages cached.
        plain = not wanted.opaque and not any(line.startswith("-") for line in wanted.lines)
        _copy({f"wheels/{path.name}": path for path in folder.glob("wheels/*") if path.is_file()}, needs)
        _copy({} if plain else files, needs)
        # `pip freeze` lists Pikk too, if it is installed beside the bot. The image has the kit instead.
        listed = "\n".join(wanted.lines) if plain else text_of(wanted.file)
        (needs / FILE).write_text(re.sub(r"(?im)^pikk(?![\w.-]).*", "", listed), "utf-8")
        (needs / _PINS).write_text(_tested_versions(wanted, environment), "utf-8")
        arguments = ["-r", FILE, "-c", _PINS, *also]
        if not (needs / "wheels").exists():
            (needs / "wheels").mkdir()
            _fetch_wheels(needs, arguments, base, platform)
        pip = shlex.join(["/opt/pikk/venv/bin/pip", "install", "--no-cache-dir", "-f", "wheels", *arguments])
        steps = _WITH_PACKAGES.format(base=base, pip=pip, kit=kit_files.FOLDER, launcher=kit_files.LAUNCHER)
        (context / "Dockerfile").write_text(steps, "utf-8")
        _build(context, tag, platform, folder)
    return tag


def _tag_of(folder: Path) -> str:
    """The image stays under a tag of its folder's own, so that the next build can use its layers."""
    return f"pikk-submit:{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:12]}"


def _build(context: Path, tag: str, platform: str | None, folder: Path) -> None:
    command = ["docker", "build", "--force-rm", "--tag", tag, *(["--platform", platform] if platform else [])]
    if base := os.environ.get("PIKK_BASE_IMAGE"):
        command += ["--build-arg", f"PIKK_BASE_IMAGE={base}"]
    if subprocess.run([*command, context.resolve()], stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise BadInput(f"Docker could not build {folder}: its output above says why.")


def _copy(files: Mapping[str, Path], folder: Path) -> None:
    """The sandbox's user must be able to read and run them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)


def _through_launcher(image: str) -> list[str] | None:
    """The image's command with the launcher put in, if it is Python running bot.py."""
    config = json.loads(docker_says("image", "inspect", "--format", "{{json .Config}}", image) or "{}")
    words = [*(config.get("Entrypoint") or ()), *(config.get("Cmd") or ())]
    if words[:2] == ["/bin/sh", "-c"] and re.fullmatch(r"[\w ./-]+", words[-1]):
        words = words[-1].removeprefix("exec ").split()
    if re.fullmatch(r"(\S*/)?python[\d.]*( -\w+)* (\S*/)?bot\.py", " ".join(words)):
        return [*words[:-1], kit_files.LAUNCHER, words[-1]]
    return None


def _python_version(environment: Path | None) -> str:
    """That of the Python which the bot was tried on."""
    settings = environment and environment / "pyvenv.cfg"
    text = settings.read_text("utf-8", "replace") if settings and settings.is_file() else ""
    found = re.search(r"(?m)^version(?:_info)? *= *(\d+\.\d+)", text)
    return found[1] if found else f"{sys.version_info.major}.{sys.version_info.minor}"


def _tested_versions(wanted: "Requirements", own: Path | None) -> str:
    """Constraints for pip, because a saved model often loads only in the version that saved it."""
    packages = packages_in(own or cached_environment(wanted))
    if wanted.opaque or wanted.unmet_by(packages):
        return ""
    # A version such as 2.1+cpu is not in the usual index.
    pins = (f"{name}=={version}\n" for name, version in sorted(packages.items()) if "+" not in version)
    return "".join(pin for pin in pins if not pin.startswith(("pip==", "setuptools==")))


def _fetch_wheels(needs: Path, arguments: list[str], base: str, platform: str) -> None:
    """With this machine's pip, which knows its proxies and indexes. The build fetches whatever this does not."""
    run = ["run", "--rm", "--network=none", f"--platform={platform}", "--entrypoint=python3", base]
    about = docker_says(*run, "-c", _ABOUT_PYTHON, seconds=900) or ""
    if not (facts := re.fullmatch(r"(\d+\.\d+\.\d+) (\w+) glibc 2\.(\d+)\s*", about)):
        return
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(int(facts[3]), 4, -1))]
    command = [sys.executable, "-P", "-m", "pip", "download", "--quiet", "--no-input", "--dest=wheels"]
    command += ["--only-binary=:all:", f"--python-version={facts[1]}", *arguments]
    command += [f"--platform={tag}_{facts[2]}" for tag in tags]
    failed = subprocess.run(command, cwd=needs, stdin=subprocess.DEVNULL, capture_output=True).returncode
    # A base image that the author chose may have a Python for which the tested versions do not exist.
    if failed and (needs / _PINS).read_bytes() and os.environ.get("PIKK_BASE_IMAGE"):
        (needs / _PINS).write_bytes(b"")
        _fetch_wheels(needs, arguments, base, platform)
