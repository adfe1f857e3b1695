import json
import shutil
import subprocess

from tests.mock_bot import http
from tests.running import bot_file, free_port, need, pikk, refusal

PATIENT = ("--deadline-ms", 20_000)


def test_a_failure_prints_a_curl_command_that_repeats_the_request(mock_bot):
    need(shutil.which("curl"), "curl")
    bot = mock_bot(lambda call: http({"bid": 14}) if "added_later" in call.body else None, players=[4])
    done = pikk("check", bot.url.replace("//", "//me:secret@") + "/it's/?token=[a]&b=$c", *PATIENT)
    assert (done.returncode, done.stderr) == (1, "The bot failed 1 of 12 steps.\n")
    assert "FAIL  It handles unknown fields with 4 players" in done.stdout
    [curl] = [line for line in done.stdout.splitlines() if line.strip().startswith("curl ")]
    assert subprocess.check_output(["sh", "-c", curl]) == b'{"bid": 14}'
    first, again = [call for call in bot.calls if "added_later" in (call.body or {})]
    assert (again.target, again.body) == (first.target, first.body)
    assert again.headers["authorization"] == first.headers["authorization"]


def test_a_bot_that_dies_has_its_last_output_shown_as_plain_text(tmp_path):
    body = """
        def script(call):
            if call.body["last_fault"]:
                print("first line\\n\\x1b[2J[red]last\\u202e\\x9b line", flush=True)
                os._exit(3)
        serve(script)
    """
    done = pikk("check", bot_file(tmp_path / "dies.py", body), *PATIENT)
    assert done.returncode == 1
    for words in ("exited with status 3", "| first line", "[2J[red]last", "PORT=8080", "127.0.0.1:8080/play"):
        assert words in done.stdout
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    assert done.stdout.count("FAIL") == 1


def test_json_is_all_that_stdout_holds_when_a_bot_fails(mock_bot):
    done = pikk("check", mock_bot(lambda call: http({}), name="\x9b2J", players=[2]).url, "--json", *PATIENT)
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["median_ms"]) == (1, False, None)
    assert all(step["curl"] for step in report["steps"][1:])
    assert done.stdout.isascii()


def test_an_unreachable_url_fails_without_the_long_wait():
    done = pikk("check", f"http://127.0.0.1:{free_port()}")
    assert done.returncode == 1
    assert "within 3 s" in done.stderr


def test_a_mistake_gets_one_sentence():
    assert "does not exist" in refusal(pikk("check", "absent.py"))
    assert "deadline_ms" in refusal(pikk("check", "random", "--deadline-ms", 0))
