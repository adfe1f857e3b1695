import json
import shutil
import signal
import subprocess
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from referee.errors import BadInput
from referee.game.statistics import Statistics, count_game
from referee.report.record_file import RecordFile
from referee.web.viewer import viewer_app
from tests import browser
from tests.referee.game.playouts import KEPT_RECORDS, showcase
from tests.running import need, pikk, refusal, start_pikk

pytestmark = pytest.mark.slow

page = browser.page
LINES = KEPT_RECORDS.read_bytes().splitlines(keepends=True)


def file_of(tmp_path, *lines):
    (path := tmp_path / "games.jsonl").write_bytes(b"".join(lines))
    return path


def changed(line, **fields):
    return json.dumps(json.loads(line) | fields).encode() + b"\n"


def test_the_list_is_paged_and_every_kind_of_game_opens(tmp_path):
    client = viewer_app(
        RecordFile(file_of(tmp_path, b"\xef\xbb\xbf", *LINES * 7, b"\n", LINES[0][:99]))
    ).test_client()
    assert [client.get(f"/?page={n}").text.count('href="/games/') for n in (1, 2, 99, "x")] == [50, 6, 6, 50]
    assert [client.get(f"/games/{n}").status_code for n in (*range(1, 9), 0, 57)] == [200] * 8 + [404] * 2
    assert 'href="/games/2"' in client.get("/games/1").text
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_a_wrong_record_gets_a_sentence(tmp_path):
    file = file_of(
        tmp_path, changed(LINES[0], hands=[]), changed(LINES[2], seats=[]), changed(LINES[3], rules=1)
    )
    client = viewer_app(RecordFile(file)).test_client()
    assert client.get("/").text.count("A damaged record") == 2
    assert "is wrong: it stops after 0 hands" in client.get("/games/1").text
    assert "is wrong" in refusal(pikk("replay", file, json.loads(LINES[0])["id"], "--no-browser"))
    assert "is wrong" in refusal(pikk("export", file))
    with pytest.raises(BadInput, match="Line 2 of"):
        RecordFile(file_of(tmp_path, LINES[0], b"\xff\n"))


def test_a_decision_is_copied_exactly_as_json_and_as_curl_and_ctrl_c_stops_the_server(
    page, mock_bot, tmp_path
):
    need(shutil.which("curl"), "curl")
    awkward = "it's `$HOME` \\ é"
    sent = showcase()[0][0][0].replace(
        json.loads(LINES[0])["game_ids"][0].encode(), json.dumps(awkward, ensure_ascii=False)[1:-1].encode()
    )
    file = file_of(tmp_path, changed(LINES[0], game_ids=[awkward] * 4))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    def copied(kind):
        button = page.locator(f"[data-copy={kind}]")
        button.click()
        expect(button).to_have_text("Copied")
        return page.evaluate("clipboard.readText()")

    with start_pikk("replay", file, "--no-browser") as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            page.goto(address)
            page.get_by_role("link", name="alice v bob").click()
            expect(page.get_by_role("status")).to_contain_text("deals")
            expect(page.locator("[data-copy=json]")).to_be_hidden()
            page.keyboard.press("ArrowRight")
            page.evaluate("window.clipboard = navigator.clipboard")
            assert copied("json").encode() == sent
            page.evaluate("delete Navigator.prototype.clipboard")  # as on a site without HTTPS
            bot = mock_bot()
            subprocess.run(copied("curl"), shell=True, env={"PORT": str(bot.port)}, check=True, timeout=60)
            assert [(call.target, call.body) for call in bot.calls] == [("/bid", json.loads(sent))]
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), len(process.stderr.read().splitlines())) == (0, 1)


def test_a_bots_page_counts_its_games_that_follow_the_rules(tmp_path):
    file = file_of(tmp_path, LINES[0], changed(LINES[1], hands=[]))
    client = viewer_app(RecordFile(file)).test_client()
    assert 'href="/bot?name=alice"' in client.get("/").text
    by_bot = defaultdict(Statistics)
    count_game(RecordFile(file).record(1), by_bot)
    text = client.get("/bot?name=alice").text
    assert f"{by_bot['alice'].contracts_made} of {by_bot['alice'].contracts_bid}<" in text
    assert f">{by_bot['alice'].bags_a_hand:.2f}<" in text and "are left out: 1." in text
    assert client.get("/bot?name=nobody").status_code == 404
