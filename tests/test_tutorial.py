"""The tutorial's commands, as they are written."""

import re
import shlex
import signal
import subprocess

import requests

from tests.running import PIKK, ROOT, pikk


def watch_replay(arguments, folder):
    command = [*PIKK, *arguments, "--no-browser"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as viewer:
        try:
            url = next(found[0] for line in viewer.stdout if (found := re.search(r"http://[\w.:]+/?", line)))
            assert "my-bot" in requests.get(url, timeout=60).text
        finally:
            viewer.send_signal(signal.SIGINT)


def test_the_tutorial_leads_from_an_empty_folder_to_a_bot_that_is_ready(tmp_path, serve, base_image):
    site = serve()
    ours = {"PIKK_SERVER": site.url, "PIKK_TOKEN": site.team("newcomer")}
    folder, env, ran = tmp_path, {}, []
    for kind, block in re.findall(
        r"```(sh|diff)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL
    ):
        if kind == "diff":
            before, after = (line[1:] for line in block.splitlines())
            source = (folder / "bot.py").read_text()
            assert before in source
            (folder / "bot.py").write_text(source.replace(before, after))
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "cd":
                folder /= arguments[0]
            elif program == "export":
                env = {name: ours[name] for name, _ in (setting.split("=") for setting in arguments)}
            elif program != "pikk":
                subprocess.run([program, *arguments], cwd=folder, check=True)
            elif arguments[0] == "replay":
                watch_replay(arguments, folder)
            else:
                done = pikk(*arguments, cwd=folder, env=env)
                assert done.returncode == 0, done.stdout + done.stderr
            ran += arguments[:1] if program == "pikk" else []
    assert ran == ["init", "check", "duel", "league", "replay", "submit"]
    assert site.get("/bots/my-bot")["status"] == "ready"
