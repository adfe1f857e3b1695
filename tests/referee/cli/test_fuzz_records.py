"""Whatever has happened to a records file, each command that reads one works or refuses in a sentence."""

import json
import os
from contextlib import suppress

from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.cli.main import pikk
from referee.errors import BadInput
from referee.local.folder import LeagueFolder
from tests.fuzzing import EXAMPLES, mutated
from tests.running import ROOT

LINES = sorted((ROOT / "tests/referee/game/format-1.jsonl").read_bytes().splitlines(keepends=True), key=len)[
    :5
]


@st.composite
def edited(draw):
    """Still JSON, with one value somewhere replaced or taken out."""
    parent = top = [json.loads(draw(st.sampled_from(LINES)))]
    key = 0
    while (
        isinstance(node := parent[key], list | dict) and node and (parent is top or draw(st.integers(0, 4)))
    ):
        parent, key = node, draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    if draw(st.booleans()):
        del parent[key]
    else:
        parent[key] = draw(
            st.sampled_from([None, True, -1, 0, 1, 2, 5, 2**70, "", "AS", "Z", [], [[]], [0], {}])
        )
    return json.dumps(top[0]).encode() + b"\n"


def test_a_damaged_file_never_crashes_a_command(tmp_path):
    path = tmp_path / "games.jsonl"

    @settings(max_examples=EXAMPLES // 2, derandomize=True, deadline=None)
    @given(edited() | mutated(LINES))
    def check(line):
        path.write_bytes(line)
        for command in (
            ["rate", "--json"],
            ["verify"],
            ["verify", "--seed", "s"],
            ["export", "--out", os.devnull],
        ):
            error = CliRunner().invoke(pikk, [*command, str(path)]).exception
            assert error is None or isinstance(error, BadInput), command
        with suppress(BadInput):
            list(LeagueFolder(tmp_path).stored_sets(2))

    check()
