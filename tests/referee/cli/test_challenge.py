import re

import pytest
from click.testing import CliRunner

from referee.cli.challenge import challenge
from referee.errors import BadInput
from referee.service.challenges.challenging import MOST_AN_HOUR


def test_a_team_plays_its_previous_version_until_it_reaches_the_limit(serve):
    site = serve("--workers", 1)
    token = site.team("Aces")
    for sample in ("random", "heuristic"):
        site.bot("ace", token, sample=sample)
    arguments = ["ace", "ace", "--sets", "2", "--server", site.url, "--token", token]
    printed = CliRunner().invoke(challenge, arguments, catch_exceptions=False).stdout
    assert re.fullmatch(r"ace \(version 2\) v ace \(version 1\): won [34], drawn 0, lost [01]\.\n", printed)
    for _ in range(MOST_AN_HOUR - 1):
        site.post("/challenges", {"bot": "ace", "opponent": "ace", "sets": 1}, token)
    with pytest.raises(BadInput, match="challenges in an hour"):
        CliRunner().invoke(challenge, arguments, catch_exceptions=False)
