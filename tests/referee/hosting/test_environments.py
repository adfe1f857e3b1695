"""What a path means as a bot, and which Python it gets."""

import os
import sys
import sysconfig
import venv
import zipfile

import pytest

from referee.errors import BadInput
from referee.hosting.arguments import default_name, parse_source
from referee.hosting.requirements import ON_LINUX, Requirements
from tests.learner import learner  # noqa: F401
from tests.running import bot_file, league, pikk, refusal

PLAY = "\ndef play(decision): return decision.legal[0]\n"
PATIENT = ("--deadline-ms", 20_000, "--startup-seconds", 120)
ONE_SET = ("--players", 2, "--sets", 1, "--rule", "max_hands=1", "--workers", 1, *PATIENT)


def own_bids(games, name):
    return [(game["hands"][0], game["seats"].index(name)) for game in games if not game["faults"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_are_read_as_people_save_them(tmp_path, encoding):
    lines = [
        "Scikit_Learn>=1 # why",
        "",
        "-r more.txt",
        "--index-url http://x",
        "pywin32; os_name == 'nt'",
        "pikk @ file:///p",
    ]
    (tmp_path / "requirements.txt").write_bytes("\r\n".join(lines).encode(encoding))
    (tmp_path / "more.txt").write_text(
        "numpy==1.0 \\\n  --hash=sha256:0\n-r requirements.txt\n./engine\nflask"
    )
    wanted = Requirements(tmp_path, ON_LINUX)
    packages = {"numpy": "2.0", "Flask": "3"}
    assert wanted.absent_from(packages) == ["Scikit_Learn"]
    assert wanted.unmet_by(packages | {"scikit-learn": "1.5"}) == ["numpy==1.0"]
    assert wanted.opaque == ["./engine"]


def test_a_folder_stands_for_its_bot_and_gives_it_its_name(tmp_path):
    (folder := tmp_path / "ace").mkdir()
    with pytest.raises(BadInput, match="neither a Dockerfile nor a bot"):
        parse_source(".", folder)
    (folder / "bot.py").touch()
    (folder / "requirements.txt").write_text("numpy\n# Pikk's own Python has that")
    source = parse_source(".", folder)
    assert (source, default_name(source), source.environment) == (parse_source("bot.py", folder), "ace", None)
    with pytest.raises(BadInput, match=r"chmod \+x"):
        parse_source("requirements.txt", folder)


def test_a_venv_that_is_broken_or_lacks_a_requirement_gets_the_command_that_mends_it(tmp_path, capsys):
    (tmp_path / "bot.py").touch()
    (tmp_path / ".venv").mkdir()
    with pytest.raises(BadInput, match="python -m venv --clear"):
        parse_source("bot.py", tmp_path)
    venv.create(tmp_path / ".venv", symlinks=sys.platform != "win32")
    (tmp_path / "requirements.txt").write_text("numpy")
    assert parse_source("bot.py", tmp_path).environment == str(tmp_path / ".venv")
    said = capsys.readouterr().err
    assert "lacks numpy" in said
    assert f"-m pip install -r {tmp_path / 'requirements.txt'}" in said


@pytest.mark.slow
def test_a_bot_runs_on_its_own_empty_venv_and_sees_none_of_pikks_packages(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=sys.platform != "win32")
    (next(tmp_path.glob(".venv/**/site-packages")) / "only_here.py").write_text("BID = 5")
    source = "import only_here, importlib.util as u\nassert not u.find_spec('click')\nbid = lambda d: only_here.BID"
    (tmp_path / "bot.py").write_text(source + PLAY)
    done = pikk("check", ".", *PATIENT, cwd=tmp_path, env={"PYTHONPATH": sysconfig.get_path("purelib")})
    assert done.returncode == 0, done.stdout
    assert "The bot imports only_here, which a site's Python does not have" in done.stdout


@pytest.mark.slow
def test_requirements_with_no_venv_are_installed_once_or_the_author_is_told_what_to_do(tmp_path):
    (tmp_path / "bot.py").write_text("from tiny import bid" + PLAY)
    (tmp_path / "requirements.txt").write_text("tiny-spades-package")
    offline = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PIP_NO_INDEX": "1"}
    message = pikk("check", tmp_path, env=offline).stderr.splitlines()[-1]
    assert f"python -m venv {tmp_path / '.venv'} && " in message

    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels/tiny_spades_package-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "bid = lambda decision: 2")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: tiny-spades-package\nVersion: 1",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
            "RECORD": "",
        }.items():
            wheel.writestr(f"tiny_spades_package-1.dist-info/{name}", text)
    runs = [pikk("check", tmp_path, *PATIENT, env=offline) for _ in "ab"]
    assert [(done.returncode, "Installing" in done.stderr) for done in runs] == [(0, True), (0, False)]


@pytest.mark.slow
def test_a_bot_of_several_files_bids_by_its_scikit_learn_model(learner, tmp_path):  # noqa: F811
    hands = own_bids(league(tmp_path / "out", learner, "random", *ONE_SET), "learner")
    assert len(hands) == 2
    for hand, seat in hands:
        assert hand["bids"][seat] == sum(card[1] == "S" for card in hand["dealt"][seat])


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="its program is a shell script")
def test_a_program_runs_in_its_own_folder(tmp_path):
    bot_file(tmp_path / "inner.py", "serve()")
    (program := tmp_path / "my engine").write_text(f"#!/bin/sh\nexec {sys.executable} inner.py\n")
    program.chmod(0o755)
    assert len(own_bids(league(tmp_path / "out", program, "random", *ONE_SET), "my engine")) == 2
    program.write_bytes(program.read_bytes().replace(b"\n", b"\r\n"))
    assert "#! line" in refusal(pikk("league", program, "random", "--out", tmp_path / "other"))
