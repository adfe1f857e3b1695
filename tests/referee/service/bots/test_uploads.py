"""Uploads to a real site, on real Docker."""

import gzip
import io
import json
import os
import threading
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex

import pytest
from playwright.sync_api import expect

from protocol.rules import Rules
from referee.conformance.trial import try_bot
from referee.errors import DamagedUpload
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.hosting.sources import Source
from tests.browser import page  # noqa: F401
from tests.containers import docker
from tests.learner import learner  # noqa: F401
from tests.referee.web.api_site import refused
from tests.running import bot_file, eventually, pikk, refusal, start_pikk
from tests.serving import ORGANISER
from tests.uploading import image_parts, sha256, tiny_image, upload_site  # noqa: F401

KIT_BOT = b"""
import numpy
from sample_bots.kit import serve
serve(bid=lambda decision: 3, play=lambda decision: decision.legal[0])
"""


FUNCTIONS = "def bid(decision): return 3\ndef play(decision): return decision.legal[0]\n"


@pytest.fixture
def team(site, request):
    return site.team(request.node.name[-60:])


@pytest.fixture
def registry(site):
    """A registry on loopback with one tiny image. Gives its host and the paths that it was asked for."""
    config, layer = image_parts(site.architecture, b"from a registry")
    described = [{"digest": f"sha256:{sha256(blob)}", "size": len(blob)} for blob in (config, layer)]
    files = {f"sha256:{sha256(blob)}": blob for blob in (config, layer)}
    files["v1"] = json.dumps({"schemaVersion": 2, "config": described[0], "layers": described[1:]}).encode()
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files[self.path.rpartition("/")[2]])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


def stored(site):
    return {*(site.data / "uploads").iterdir(), *(site.data / "incoming").iterdir()}


def test_a_folder_a_python_file_and_a_zip_are_submitted_and_play_a_league(site, team, tmp_path):
    (folder := tmp_path / "built").mkdir()
    bot_file(folder / "main.py", f"serve()  # {tmp_path}")
    steps = ["ARG PIKK_BASE_IMAGE", "FROM $PIKK_BASE_IMAGE", "COPY main.py /", 'CMD ["python3", "/main.py"]']
    (folder / "Dockerfile").write_text("\n".join(steps))
    built = site.submit(folder, team)
    docker("rmi", built.stderr.split()[1])
    assert built.stdout == f"Version 1 of built is ready: {site.url}/bots/built\n", built.stderr
    assert "Uploaded 100%" in built.stderr

    (tmp_path / "kit.py").write_bytes(KIT_BOT)
    assert site.submit(tmp_path / "kit.py", team).returncode == 0
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.write(folder / "main.py", "wrapped/bot.py")
    form = site.call("POST", "/bots", token=team, data={"name": "zipped"}, files={"any": zipped.getvalue()})
    assert (form.status_code, site.verdict("zipped")["status"]) == (201, "ready")

    league = site.finished(site.league(["built", "kit", "zipped"], rules={"players": 3, "max_hands": 1}))
    rows = site.get(f"/leagues/{league['id']}/standings")["standings"]
    assert [(row["games"], row["faults"], row["isolated"]) for row in rows] == [(3, 0, True)] * 3
    refused(site.call("GET", "/bots/built/source", token=team), 404)


def test_two_functions_are_accepted_as_a_zip_and_as_a_file_with_the_modules_that_it_imports(
    site, team, tmp_path
):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("mine/bot.py", FUNCTIONS)
    site.upload("two zipped", zipped.getvalue(), team)
    (tmp_path / "searcher.py").write_text(
        "import pikk, protocol\n"
        "def bid(decision): return protocol.BID\n"
        "def play(decision): return pikk.sample(decision).decision().legal[0]\n"
    )
    (tmp_path / "protocol.py").write_text("BID = 3")
    (tmp_path / "diary.txt").write_text("not the bot's")
    done = site.submit(tmp_path / "searcher.py", team)
    assert done.returncode == 0, done.stderr
    sent = zipfile.ZipFile(io.BytesIO(site.call("GET", "/bots/searcher/source", token=team).content))
    assert sent.namelist() == ["bot.py", "protocol.py", "searcher.py"]
    assert site.verdict("two zipped")["reason"] is None


def test_the_kit_reaches_an_image_whose_own_dockerfile_runs_bot_py_and_its_venv_does_not(
    site, team, tmp_path
):
    steps = [
        "ARG PIKK_BASE_IMAGE",
        "FROM $PIKK_BASE_IMAGE",
        "WORKDIR /bot",
        "COPY . .",
        'CMD ["python3", "bot.py"]',
    ]
    (tmp_path / "Dockerfile").write_text("\n".join(steps))
    (tmp_path / ".venv").mkdir()
    (tmp_path / "bot.py").write_text(
        f"import os\nassert not os.path.exists('.venv')\n{FUNCTIONS}from sample_bots.kit import serve\nserve(bid, play)"
    )
    done = site.submit(tmp_path, team, "--name", "own dockerfile")
    docker("rmi", done.stderr.split()[1])
    assert done.returncode == 0, done.stderr


def test_an_image_that_an_earlier_release_made_of_an_upload_gets_the_launcher(base_image, tmp_path):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads" / (digest := sha256(FUNCTIONS.encode()))).write_text(FUNCTIONS)
    owner, gone = token_hex(8), "127.0.0.1:1/removed-since"
    labels = f'LABEL pikk.image-of={owner} pikk.upload="{digest} {gone}"'
    (tmp_path / "Dockerfile").write_text(f'FROM {base_image}\n{labels}\nENTRYPOINT ["python3", "bot.py"]')
    earlier = docker("build", "-q", "--force-rm", tmp_path)
    with closing(Machine(tmp_path, owner, 100)) as machine:
        try:
            trial = try_bot(
                Source("code", digest, image=gone), "log", Conditions(Rules(), 5000, trial=True), machine
            )
        finally:
            machine.keep_only_images([])
            docker("rmi", earlier)
    assert trial.failure is None


@pytest.mark.timeout(900)  # the first build installs scikit-learn
def test_a_bot_of_several_files_with_a_model_is_built_with_its_requirements(site, team, learner):  # noqa: F811
    without_docker = site.submit(learner, team, env={"DOCKER_HOST": f"unix://{learner}/absent"})
    assert "The site lacks scikit-learn, and" in refusal(without_docker)
    refused(site.call("GET", "/bots/learner"), 404)

    submitting = start_pikk("submit", learner, "--server", site.url, "--token", team)
    said = submitting.communicate()[1]
    assert submitting.returncode == 0, said
    tag = said.split()[1]
    try:
        files = docker("run", "--rm", "--network=none", tag, "ls", "-A").split()
    finally:
        docker("rmi", tag)  # the stage with the packages stays in Docker's cache
    assert files == ["bot.py", "features.py", "model.pickle", "requirements.txt"]


def test_only_its_team_and_the_organiser_see_a_bots_output_beside_its_fault(site, team, page):  # noqa: F811
    raises = "def draw(decision):\n    assert decision.rules.target != 77, '<b>private' + ' words'\n    return True"
    site.upload("raiser", (FUNCTIONS + raises).encode(), team)
    assert site.verdict("raiser")["reason"] is None
    league = site.finished(site.league(["raiser"], samples=["random"], rules={"players": 2, "target": 77}))[
        "id"
    ]
    faults = site.get(f"/leagues/{league}/bots/raiser/faults", token=None)["items"]
    assert "private words" not in json.dumps(faults) + site.call("GET", f"/leagues/{league}/games.jsonl").text
    for token in (team, ORGANISER):
        reports = site.get("/bots/raiser/log", token)["faults"]
        assert [(r["game"], r["move"]) for r in reversed(reports)] == [(f["game"], f["move"]) for f in faults]
        assert {report["output"].splitlines()[-1] for report in reports} == {
            "AssertionError: <b>private words"
        }

    for token, shown in (site.team("Onlookers"), 0), (team, len(faults)):
        page.goto(f"{site.url}/sign-in/{token}")
        page.goto(f"{site.url}/bots/raiser")
        expect(page.locator("#faults li")).to_have_count(6)
        expect(page.locator("#faults li", has_text="AssertionError: <b>private words")).to_have_count(shown)
        assert ("private words" in page.content()) == bool(shown)


def test_a_rejected_bot_exits_1_with_its_reason_and_its_source_is_kept_for_its_owner(site, team, tmp_path):
    for name in ("bot.py", "parts/a.py", ".env", ".git/x", "__pycache__/x", "env/pyvenv.cfg", "Dockerfile"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('my last words')")
    done = site.submit(tmp_path, team, "--name", "é/♠", env={"DOCKER_HOST": f"unix://{tmp_path}/absent"})
    assert (done.returncode, done.stdout) == (1, "")
    assert "goes as Python source" in done.stderr
    assert "my last words" in done.stderr.splitlines()[-1]

    for token in (team, ORGANISER):
        source = zipfile.ZipFile(io.BytesIO(site.call("GET", "/bots/é/♠/source", token=token).content))
        assert source.namelist() == ["Dockerfile", "bot.py", "parts/a.py"]
    refused(site.call("GET", "/bots/é/♠/source", token=site.team("Curious")), 403)
    refused(site.call("GET", "/bots/é/♠/source", token=None), 401)


def test_a_bot_can_run_a_program_of_its_own_from_a_folder_or_a_zip_made_on_windows(site, team, tmp_path):
    bot_file(tmp_path / "bot.py", "subprocess.run(['./engine'], check=True); serve()")
    (tmp_path / "engine").write_text("#!/bin/sh\ntrue\n")
    (tmp_path / "engine").chmod(0o755)
    done = site.submit(tmp_path, team, "--name", "folder with engine")
    assert done.returncode == 0, done.stderr

    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        for name in ("bot.py", "engine"):
            member = zipfile.ZipInfo(f"mine\\{name}")
            member.create_system, member.external_attr = 0, 0x20
            archive.writestr(member, (tmp_path / name).read_bytes().replace(b"\n", b"\r\n"))
    site.upload("from windows", zipped.getvalue(), team)
    assert site.verdict("from windows")["reason"] is None


def test_a_file_that_is_cut_short_is_not_loaded(base_image, tmp_path):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads" / sha256(KIT_BOT)).write_bytes(KIT_BOT[:20])
    with (
        closing(Machine(tmp_path, token_hex(8), 100)) as machine,
        pytest.raises(DamagedUpload, match="damaged"),
    ):
        try_bot(Source("code", sha256(KIT_BOT)), "log", Conditions(Rules(), 2000, trial=True), machine)


def test_a_late_upload_is_told_which_league_it_missed(site, team, page, tmp_path):  # noqa: F811
    site.bot("tardy", team, sample="random")
    league = site.league(["tardy"], name="The final", samples=["random"], sets=100_000)
    eventually(lambda: site.get(f"/leagues/{league}")["status"] == "running")
    site.post(f"/leagues/{league}/pause")
    assert "does not play in: The final." in site.submit("heuristic", team, "--name", "tardy").stderr
    page.goto(f"{site.url}/sign-in/{team}")
    page.goto(f"{site.url}/team")
    page.get_by_label("Bot name").fill("tardy")
    page.get_by_label("File", exact=True).set_input_files(bot_file(tmp_path / "bot.py", "serve()"))
    page.get_by_role("button", name="Submit the bot").click()
    expect(page.get_by_role("alert")).to_contain_text("does not play in: The final.", timeout=60_000)
    expect(page.get_by_role("alert")).to_be_in_viewport()
    site.post(f"/leagues/{league}/cancel")
    site.verdict("tardy")


def test_a_gzipped_image_is_loaded_and_once_rejected_leaves_the_disk_and_the_engine(site, team):
    image = gzip.compress(tiny_image(site.architecture, b"gzipped"))
    assert site.upload("gzipped", image, team).json()["kind"] == "image"
    assert "/bot" in site.verdict("gzipped")["reason"]
    eventually(lambda: not site.holds(image) and not site.images(image))
    assert site.get("/platform", team)["used_bytes"] == 0


def test_an_image_for_another_processor_is_refused_and_nothing_of_it_is_kept(site, team):
    before = stored(site)
    other = "arm64" if site.architecture == "amd64" else "amd64"
    assert f"--platform linux/{site.architecture}" in refused(
        site.upload("arm", tiny_image(other), team), 400
    )
    assert "empty" in refused(site.upload("arm", b"", team), 400)
    assert stored(site) <= before
    refused(site.call("GET", "/bots/arm"), 404)


def test_a_quota_counts_the_unpacked_size_and_a_shared_file_once(site, team):
    def zipped(mark):
        with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("bot.py", f"print({mark})")
            archive.writestr("weights", bytes(600_000))
        return out.getvalue()

    first, second = zipped(1), zipped(2)
    site.call("PATCH", "/options", {"quota_mb": 1})
    try:
        assert [site.upload(name, first, team).status_code for name in ("heavy", "twin")] == [201, 201]
        assert "quota of 1 MB" in refused(site.upload("heavy", second, team), 409)
        assert not site.holds(second)
        assert 600_000 < site.get("/platform", team)["used_bytes"] < 700_000
        assert site.upload("no quota", second, ORGANISER).status_code == 201
    finally:
        site.call("PATCH", "/options", {"quota_mb": 10_000})


def test_only_the_organiser_can_name_an_image_on_the_host(site, team, tmp_path):
    (tmp_path / "image").write_bytes(tiny_image(site.architecture, bytes(tmp_path)))
    image = docker("load", "-q", "-i", tmp_path / "image").split()[-1]
    docker("tag", image, tag := f"127.0.0.1:1/pikk-{site.label}")
    try:
        assert "upload it instead" in refused(
            site.call("POST", "/bots", {"name": "host", "image": tag}, team), 403
        )
        refused(site.call("POST", "/bots", {"name": "host", "image": image}, team), 400)
        assert site.post("/bots", {"name": "host", "image": tag})["kind"] == "image"
        saved = site.submit(f"docker:{tag}", team, "--name", "saved")
        assert "Version 1 of saved is rejected" in saved.stderr
    finally:
        docker("rmi", tag)


def test_a_team_can_name_an_image_only_on_an_allowed_registry(site, team, registry):
    host, asked = registry
    site.call("PATCH", "/options", {"allowed_registries": [f"{host}/class"]})
    refused(site.call("POST", "/bots", {"name": "pulled", "image": f"{host}/other/pulled:v1"}, team), 403)
    assert not asked
    assert "Version 1 of pulled is rejected" in site.submit(f"docker:{host}/class/pulled:v1", team).stderr
    assert "/v2/class/pulled/manifests/v1" in asked


def test_python_source_runs_on_the_organisers_runtime(site, team, base_image):
    assert "not on the server" in refused(
        site.call("PATCH", "/options", {"runtime_image": "127.0.0.1:1/no"}), 400
    )
    assert site.call("PATCH", "/options", {"runtime_image": base_image}).ok
    site.upload("bare", KIT_BOT, team)
    site.upload("bare functions", FUNCTIONS.encode(), team)
    packages = site.get("/platform")["packages"]
    site.call("PATCH", "/options", {"runtime_image": ""})
    assert ("numpy" in packages, "numpy" in site.get("/platform")["packages"]) == (False, True)
    assert site.verdict("bare functions")["reason"] is None
    assert "No module named 'numpy'" in site.verdict("bare")["reason"]


def test_a_browser_uploads_a_large_file_and_shows_the_verdict_and_the_source(site, team, page, tmp_path):  # noqa: F811
    with zipfile.ZipFile(zipped := tmp_path / "big.zip", "w") as archive:
        archive.write(bot_file(tmp_path / "bot.py", "serve()"), "bot.py")
        archive.writestr("weights", os.urandom(3_000_000))
    page.goto(f"{site.url}/sign-in/{team}")
    page.goto(f"{site.url}/team")
    page.get_by_label("Bot name").fill(" ")
    page.get_by_label("File", exact=True).set_input_files(zipped)
    page.get_by_role("button", name="Submit the bot").click()
    expect(page.get_by_role("alert")).to_have_text("A bot's name cannot be blank.")
    assert "400" in page.problems.pop()

    page.get_by_label("Bot name").fill("browsed")
    page.get_by_role("button", name="Submit the bot").click()
    expect(page.locator("#bots .badge")).to_have_text("Ready", timeout=60_000)
    assert page.locator("progress").evaluate("bar => bar.value") == 1
    page.get_by_role("link", name="browsed").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the source").click()
    assert download.value.suggested_filename == "browsed-v1.zip"
    assert download.value.path().read_bytes() == zipped.read_bytes()


def test_the_token_and_the_name_are_checked_before_anything_is_built(site, team, tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM scratch")
    assert site.submit("random", ORGANISER, "--name", "taken").returncode == 0
    assert "not known here" in refusal(site.submit(tmp_path, "made-up"))
    assert "somebody else" in refusal(site.submit(tmp_path, team, "--name", "taken"))
    assert "somebody else" in refused(site.upload("taken", b"\0", team), 403)


def test_without_docker_the_site_runs_and_says_why_it_takes_no_uploads(serve, tmp_path, page):  # noqa: F811
    own = serve("--workers", 1, env={"DOCKER_HOST": f"unix://{tmp_path}/absent"})
    facts = own.get("/platform")
    assert facts["platform"] is None
    reason = facts["reason"]
    assert "Docker cannot be used" in reason
    eventually(lambda: reason in own.errors())
    assert refused(own.call("POST", "/bots", params={"name": "x"}, data=KIT_BOT), 409) == reason
    (tmp_path / "bot.py").write_bytes(KIT_BOT)
    assert reason in refusal(pikk("submit", tmp_path, "--server", own.url, "--token", ORGANISER))
    page.goto(own.sign_in_link)
    page.goto(f"{own.url}/team")
    expect(page.get_by_text(reason)).to_be_visible()
