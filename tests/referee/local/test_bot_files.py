import pytest

from referee.hosting.arguments import parse_source
from referee.local.bot_files import BotFiles

BOTS = {
    "an import": ("bot.py", {"bot.py": "import strategy", "strategy.py": ""}),
    "an import inside a function, of a module that imports": (
        "bot.py",
        {
            "bot.py": "def f():\n  from brain import plan",
            "brain/__init__.py": "",
            "brain/plan.py": "from . import x",
            "brain/x.py": "",
        },
    ),
    "a folder that is added to the path": (
        "a/bot.py",
        {"a/bot.py": "sys.path.append('../lib')\nimport x", "lib/x.py": ""},
    ),
    "a module that is imported by name": ("bot.py", {"bot.py": "importlib.import_module('x')", "x.py": ""}),
    "weights": ("bot.py", {"bot.py": "w = json.load(open('weights.json'))", "weights.json": ""}),
    "a command's script": ("cmd:python3 -u 'my bot.py'", {"my bot.py": "import x", "x.py": ""}),
    "a command's module": ("cmd:python3 -m mine", {"mine/__main__.py": ""}),
    "a script that starts another": (
        "cmd:cd js && sh run.sh",
        {"js/run.sh": "exec node bot.js", "js/bot.js": "require('./rules')", "js/rules.js": ""},
    ),
    "a program": ("cmd:java -jar target/bot.jar", {"target/bot.jar": "\0"}),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(("bot", "files"), BOTS.values(), ids=BOTS)
def test_a_change_to_any_file_of_a_bot_is_seen_during_play_and_after_it(tmp_path, bot, files):
    source = None
    for name in files:
        write(tmp_path, files)
        source = source or parse_source(bot, tmp_path)
        playing = BotFiles(source)
        write(tmp_path, {"unrelated.py": name, "README.md": name} | files)
        assert playing.changed_code() is BotFiles(source).differs_from(playing.code) is None
        write(tmp_path, {name: files[name] + "\n#"})
        assert name.endswith(playing.changed_code().removeprefix("../"))
        assert BotFiles(source).differs_from(playing.code) == playing.changed_code()


def test_what_a_bot_writes_itself_is_its_notes_and_what_it_leaves_alone_is_its_input(tmp_path):
    write(tmp_path, {"bot.py": "NOTES, MODEL = 'notes.txt', 'model.bin'", "notes.txt": "", "model.bin": ""})
    source = parse_source("bot.py", tmp_path)
    playing = BotFiles(source)
    write(tmp_path, {"notes.txt": "a game"})
    stored = playing.code_and_inputs()
    write(tmp_path, {"notes.txt": "another game"})
    assert playing.changed_code() is BotFiles(source).differs_from(stored) is None
    write(tmp_path, {"model.bin": "trained again"})
    assert BotFiles(source).differs_from(stored) == "model.bin"


@pytest.mark.parametrize(
    "line",
    ["SEEN = 'already_seen.txt'", "thread_log = 'already_seen.txt'", "x = 'already_seen.txt'  # load(it)"],
)
def test_a_name_that_only_looks_like_reading_does_not_make_notes_into_code(tmp_path, line):
    (tmp_path / "bot.py").write_text(line)
    (tmp_path / "already_seen.txt").write_text("")
    assert list(BotFiles(parse_source(str(tmp_path / "bot.py"))).code) == ["bot.py"]
