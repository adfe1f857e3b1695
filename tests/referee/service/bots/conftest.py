from contextlib import closing

import pytest

from referee.service.bots import platform
from referee.service.site import Site
from tests.referee.service.bots.stored_site import new_team


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A site with one team, in this process. It has no background work, and needs no Docker."""
    monkeypatch.setattr(platform, "architecture", lambda: "amd64")
    monkeypatch.setattr(platform, "platform_or_reason", lambda: ("linux/amd64", None))
    with closing(Site(tmp_path / "data")) as site:
        site.team = new_team(site, "Team")
        yield site
