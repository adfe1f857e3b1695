import hashlib
import json
import shutil
from contextlib import closing
from secrets import token_hex

import pytest

from protocol.rules import Rules
from referee.conformance.trial import try_bot
from referee.hosting.arguments import parse_source
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from tests.containers import docker


@pytest.fixture(scope="module")
def problem_of(tmp_path_factory, base_image):
    with closing(Machine(tmp_path_factory.mktemp("host"), token_hex(8), 100)) as machine:

        def problem_of(image):
            failure = try_bot(
                parse_source(f"docker:{image}"), "log", Conditions(Rules(), 2000, 3, trial=True), machine
            ).failure
            return failure and failure.problem

        yield problem_of


@pytest.mark.parametrize(
    ("body", "lines", "words"),
    [
        ("sys.exit('no weights found')", [], ["exited with status 1", "last output was: no weights found"]),
        ("MockBot(port=5000); time.sleep(60)", [], ["opened port 5000", "must listen on port 8080"]),
        ("time.sleep(60)", [], ["within 3 s", "too slow to start"]),
        ("held = b'x' * 300_000_000", [], ["out of memory", "100 MB", "use less"]),
        ("serve()", ["RUN chmod 600 /app/bot.py"], ["Permission denied", "chmod -R a+rX"]),
        ("open('/app/cache', 'w')", [], ["read-only path", "/tmp"]),
        ("serve()", ['CMD ["./missing"]'], ["exited with status 127", "./missing"]),
        ("serve(lambda call: http({'bid': 14}))", [], ["POST /bid", "from 0 to 13"]),
        (
            "serve(lambda call: call.number > 4 and b'x' * 300_000_000 or None)",
            [],
            ["unreachable", "out of memory"],
        ),
    ],
    ids=["exit", "port", "slow", "memory", "unreadable", "read-only", "command", "illegal", "memory in play"],
)
def test_a_bot_that_fails_is_told_what_to_fix(problem_of, bot_image, body, lines, words):
    problem = problem_of(bot_image(body, *lines))
    assert [word for word in words if word not in problem] == [], problem


def test_an_image_for_another_processor_is_refused(problem_of, tmp_path):
    other = "s390x" if docker("version", "-f", "{{.Server.Arch}}") == "arm64" else "arm64"
    layer = bytes(10240)
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
    config = {"os": "linux", "architecture": other, "rootfs": rootfs, "config": {"Cmd": [str(tmp_path)]}}
    (tmp_path / "layer.tar").write_bytes(layer)
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "manifest.json").write_text('[{"Config": "config.json", "Layers": ["layer.tar"]}]')
    image = docker("load", "-i", shutil.make_archive(f"{tmp_path}-image", "tar", tmp_path)).split()[-1]
    try:
        assert "--platform linux/" in problem_of(image)
    finally:
        docker("rmi", image)
